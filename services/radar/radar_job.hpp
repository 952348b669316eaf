#pragma once

#include "services/job.hpp"

namespace wakeline {

Job radar_job();

}  // namespace wakeline
