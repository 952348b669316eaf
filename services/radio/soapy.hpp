#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType soapy_type();

}  // namespace wakeline
