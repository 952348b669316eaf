#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType receive_type();

}  // namespace wakeline
