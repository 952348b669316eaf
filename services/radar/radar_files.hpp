#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType radar_files_type();

}  // namespace wakeline
