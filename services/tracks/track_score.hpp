#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType track_score_type();

}  // namespace wakeline
