#pragma once

#include "services/job.hpp"

namespace wakeline {

Job tracks_job();

}  // namespace wakeline
