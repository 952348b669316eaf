#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType iq_file_type();

}  // namespace wakeline
