#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType gnuradio_type();

}  // namespace wakeline
