#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType event_source_type();

}  // namespace wakeline
