#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType crowd_type();

}  // namespace wakeline
