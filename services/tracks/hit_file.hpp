#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType hit_file_type();

}  // namespace wakeline
