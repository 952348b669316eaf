#pragma once

#include "services/job.hpp"

namespace wakeline {

Job simulate_job();

/// The demo's aircraft, for so many seconds or for years, and then the antennas that hear them.
Topology demo_antennas(const JobRequest& request, double duration_s);

}  // namespace wakeline
