#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType sigmf_sink_type();

}  // namespace wakeline
