#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType passive_iq_type();

}  // namespace wakeline
