#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType broadcast_type();

}  // namespace wakeline
