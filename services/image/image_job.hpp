#pragma once

#include "services/job.hpp"

namespace wakeline {

Job image_job();

}  // namespace wakeline
