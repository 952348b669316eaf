#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType detector_type();

}  // namespace wakeline
