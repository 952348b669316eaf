#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType query_file_type();

}  // namespace wakeline
