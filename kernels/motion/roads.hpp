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

/// A network with rounded corners. A quarter of a lane's width is for cutting corners, and a quarter for straying.
class Roads {
 public:
  struct Spot {
    int span;
    double along_m;
  };

  Roads(const Network& network, double default_width_m);

  /// The straight spans come first.
  const std::vector<Span>& spans() const { return spans_; }

  /// For each straight span, the length on which a target may start, up to its end.
  const std::vector<double>& starts_m() const { return starts_m_; }

  /// The nearest spot, in the direction that is nearer to the course, if there is one.
  Spot nearest(const Geodetic& place, std::optional<double> course_deg) const;

 private:
  std::vector<Span> spans_;
  std::vector<double> starts_m_;
};

}  // namespace wakeline::motion
