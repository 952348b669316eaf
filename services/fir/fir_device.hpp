#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType fir_type();

}  // namespace wakeline
