#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType publish_type();

}  // namespace wakeline
