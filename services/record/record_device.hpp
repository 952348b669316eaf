#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType record_type();

}  // namespace wakeline
