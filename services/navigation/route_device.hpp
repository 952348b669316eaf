#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType route_type();

}  // namespace wakeline
