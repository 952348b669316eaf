#pragma once

#include <optional>

#include "kernels/motion/replay/spline_limits.hpp"

namespace wakeline::motion {

struct HeightCleaning {
  std::optional<double> max_climb_mps;   ///< By default the highest rate of climb follows from the reports.
  std::optional<double> max_accel_mps2;  ///< This bounds the level and the vertical acceleration together.
  bool zero_is_ground;                   ///< A height of 0 may stand for ground at any height, as in ADS-B.
  bool is_aircraft;                      ///< It climbs and dives fast only while it flies fast.
};

struct CleanHeights {
  std::vector<Knot> knots;
  std::vector<double> kept_m;  ///< For each knot, the height that it was fitted to, or NaN if it had no right one.
  int wrong;                   ///< The number of heights that were left out.
  SplineLimits limits;
  std::vector<int> excessive;  ///< The segments that could not be brought within those limits.
};

/// Replaces wrong heights and those that are NaN, sets the rates of climb, and keeps both within the craft's limits.
/// There are at least two `reports`, whose z is the height and the rate of climb, or NaN. `level` is the level motion.
CleanHeights clean_heights(std::vector<Knot> reports, std::span<const Knot> level, const HeightCleaning& cleaning);

}  // namespace wakeline::motion
