#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType tracks_type();

}  // namespace wakeline
