#pragma once

#include "common/device/device_type.hpp"

namespace wakeline {

DeviceType truth_files_type();

}  // namespace wakeline
