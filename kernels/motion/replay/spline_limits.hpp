#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace wakeline::motion {

/// A knot of a cubic Hermite spline.
struct Knot {
  double time_s;
  geometry::Vec3 position;
  geometry::Vec3 velocity;
};

struct SplineLimits {
  double accel_mps2;
  double speed_mps = geometry::unlimited;
};

/// A change of a knot's velocity swings the spline far out in a long interval beside it. A `taut` spline resists that.
enum class Tension : std::uint8_t { slack, taut };

/// The highest acceleration between two knots.
double peak_accel_mps2(const Knot& from, const Knot& to);

/// Changes the knots' positions and velocities, by least squares, until each segment keeps within its own limits. Knots
/// that are far from any excess stay exactly as they are. The times must rise. Returns the segments for which it found
/// no such change, and which must not be used.
[[nodiscard]] std::vector<int> limit_spline(std::span<Knot> knots, std::span<const SplineLimits> limits,
                                            Tension tension = Tension::slack);

}  // namespace wakeline::motion
