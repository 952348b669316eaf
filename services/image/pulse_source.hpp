#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType pulse_file_type();
DeviceType point_targets_type();

}  // namespace wakeline
