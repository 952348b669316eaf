#pragma once

#include <vector>

#include "common/compute/complex.hpp"

namespace wakeline::imaging {

/// Estimates the part of the phase error that changes from pulse to pulse, from the likeness of neighbouring echoes. It
/// needs no lone points, but pulses that lie closer together than the scene requires.
///
/// The rows are as for `estimate_phase_error`. The result is in radians, and all zeros unless it makes the rows much
/// smoother.
std::vector<double> estimate_jitter(const std::vector<std::vector<Complex>>& rows);

}  // namespace wakeline::imaging
