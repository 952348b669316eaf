#pragma once

#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// The range profile of each pulse about one point, with its carrier.
struct RangeProfiles {
  Rows rows;             ///< Each row is for a path that is longer by `step_m` than the one before.
  double step_m;         ///< It is less than a cell of resolution.
  double radians_per_m;  ///< The wave number at the middle of the band.
};

/// Estimates the part of the path's error that changes from pulse to pulse, from the delay at which each echo is most
/// like the one before. The envelope counts the whole wavelengths, so the band must be wide.
///
/// The result is in metres, and empty unless it makes the echoes much more alike.
std::vector<double> align_echoes(const RangeProfiles& profiles);

}  // namespace wakeline::imaging
