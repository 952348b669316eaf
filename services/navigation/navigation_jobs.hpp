#pragma once

#include "services/job.hpp"

namespace wakeline {

Job route_job();
Job crowd_job();

}  // namespace wakeline
