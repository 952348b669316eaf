#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/geometry/constants.hpp"

namespace wakeline::tracking {

inline double seconds_between(std::int64_t from_ns, std::int64_t to_ns) {
  return static_cast<double>(to_ns - from_ns) * 1e-9;
}

/// One detection of a passive radar. The range and its rate are bistatic, and a sigma is one standard deviation.
struct Echo {
  /// The range is absent where the broadcast gave none, as in a pause of FM.
  double range_m = geometry::absent;
  double range_sigma_m = 0;
  double rate_mps = 0;
  double rate_sigma_mps = 0;
  /// The bearing is clockwise from north. Only an array of antennas gives it.
  double bearing_rad = geometry::absent;
  double bearing_sigma_rad = 0;

  bool has_range() const { return !std::isnan(range_m); }
  bool has_bearing() const { return !std::isnan(bearing_rad); }
};

/// The part of the range-Doppler plane that a station searches.
struct Coverage {
  double max_range_m = 100e3;
  /// Slower echoes are in the notch around zero Doppler, where they are cancelled with the clutter.
  double min_rate_mps = 0;
  double max_rate_mps = 500;

  bool has(double range_m, double rate_mps) const {
    return range_m <= max_range_m && std::abs(rate_mps) >= min_rate_mps && std::abs(rate_mps) <= max_rate_mps;
  }
};

/// All that one station has detected in one interval.
struct Scan {
  /// The time is that of the interval's middle.
  std::int64_t time_ns = 0;
  double duration_s = 1;
  Coverage coverage;
  /// The deviation of an error in range that all echoes share, and that lasts from one interval to the next.
  double bias_sigma_m = 0;
  std::vector<Echo> echoes;
  /// Only a line of antennas has this. See Sites::set_broadside.
  double broadside_rad = geometry::absent;
};

}  // namespace wakeline::tracking
