#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType crowd_files_type();

}  // namespace wakeline
