#pragma once

#include "services/job.hpp"

namespace wakeline {

Job fir_job();

}  // namespace wakeline
