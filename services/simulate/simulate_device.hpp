#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType simulate_type();

}  // namespace wakeline
