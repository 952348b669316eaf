#pragma once

#include "kernels/navigation/walls.hpp"

namespace wakeline::navigation {

/// The space of a disc among walls. A roadmap's nodes stand round the corners that jut out, and have their numbers as
/// cells.
struct Plane {
  static constexpr int no_node = 1 << 30;

  struct Corner {
    Vec2 outward;
    float widest_sine;  ///< A line that is steeper to the corner's rim cannot be part of a shortest path.
  };

  WallGrid grid;
  const Corner* corners;
  float radius_m;

  WAKELINE_HOST_DEVICE bool grazes(const Spot& node, Vec2 line, float length_m) const {
    return node.cell == no_node ||
           std::abs(dot(line, corners[node.cell].outward)) <= corners[node.cell].widest_sine * length_m + radius_m;
  }

  WAKELINE_HOST_DEVICE bool sees(const Spot& from, const Spot& to) const {
    const Vec2 line = to.at.level() - from.at.level();
    const float length_m = length(line);
    return grazes(from, line, length_m) && grazes(to, line, length_m) &&
           grid.is_clear(from.at.level(), to.at.level(), radius_m);
  }

  WAKELINE_HOST_DEVICE End locate(const Point& point) const {
    const Spot spot{{point.x, point.y}, grid.encloses(point.level()) ? no_node : -1};
    return {spot, spot};
  }

  template <class Emit>
  WAKELINE_HOST_DEVICE void lay(const Spot& /*from*/, const Spot& to, Emit emit) const {
    emit(to.at);
  }
};

}  // namespace wakeline::navigation
