#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType viewer_type();

}  // namespace wakeline
