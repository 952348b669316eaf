#pragma once

#include <optional>
#include <vector>

#include "kernels/motion/network.hpp"

namespace wakeline::motion {

/// A piece of the line that a target follows, in ECEF: the straight part of an edge in one direction, or the arc that
/// leads from there onto another edge. Turning back is an arc of no length.
struct Span {
  Vec3 start;
  Vec3 tangent;
  Vec3 inward;
  double length_m;
  double curvature;
  float speed_mps;
  float accel_mps2;
  float start_room_m;  ///< How far a target may stray from the line.
  float end_room_m;
  int first_next;
  int nexts;
};

/// Of the limit of acceleration, this much is for braking and as much for turning. What is left is for the sway.
inline constexpr double manoeuvre_share = 0.65;

/// Sway is a cubic B-spline through random points on a sphere. It has a deviation of 0.4 radii on each axis, a speed of
/// at most 2 radii in `wander_s`, and an acceleration of at most 4 in its square. This radius keeps it within limits.
inline double greatest_sway_m(double speed_mps, double accel_mps2, double wander_s) {
  return least((1 - std::numbers::sqrt2 * manoeuvre_share) * accel_mps2 * wander_s * wander_s / 4,
               speed_mps * wander_s / 8);
}

/// What the lie of the roads takes from a class's Limits.
struct Lane {
  double width_m;
  double wander_s;
};

/// A network with rounded corners. A quarter of a lane's width is for cutting corners, and a quarter for straying.
class Roads {
 public:
  struct Spot {
    int span;
    double along_m;
    double miss_m = 0;  ///< From the place that was asked for.
  };

  Roads(const Network& network, const Lane& lane);

  /// The straight spans come first.
  const std::vector<Span>& spans() const { return spans_; }

  /// For each straight span, the length on which a target may start, up to its end.
  const std::vector<double>& starts_m() const { return starts_m_; }

  /// The nearest spot, in the direction that is nearer to the course, if there is one.
  Spot nearest(const Geodetic& place, std::optional<double> course_deg) const;

  /// These roads for targets that take the shortest way to the spot nearest to a place, and end there. A given start is
  /// moved onto them. Throws std::invalid_argument if no way leads there.
  Roads towards(const Geodetic& destination, std::optional<Spot>& start) const;

 private:
  std::vector<Span> spans_;
  std::vector<double> starts_m_;
};

}  // namespace wakeline::motion
