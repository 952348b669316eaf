#pragma once

#include <span>
#include <vector>

#include "kernels/motion/replay/spline_limits.hpp"

namespace wakeline::motion {

/// Marks the reports in which a jet all but stands at its cruising height, between two times at which it cruises. A
/// spoofed receiver reports that: the spoofer's slow positions, with the barometer's true height. The knots lie at
/// height 0, and a height that is not known is NaN.
std::vector<bool> spoofed_reports(std::span<const Knot> knots, std::span<const double> heights_m);

}  // namespace wakeline::motion
