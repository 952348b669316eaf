#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType deliver_type();

}  // namespace wakeline
