#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType route_files_type();

}  // namespace wakeline
