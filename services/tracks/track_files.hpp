#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType track_files_type();

}  // namespace wakeline
