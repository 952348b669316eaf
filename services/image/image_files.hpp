#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType image_files_type();

}  // namespace wakeline
