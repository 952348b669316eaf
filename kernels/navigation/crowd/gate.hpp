#pragma once

#include <algorithm>

#include "kernels/navigation/space/located_point.hpp"

namespace wakeline::navigation {

/// A line at which agents leave: a straight piece of an exit, or the doorway that a goal stands in.
struct Gate {
  Vec3f middle;
  Vec2 along;  ///< This is a unit vector.
  float half_width_m;
  int exit = -1;

  WAKELINE_HOST_DEVICE static Gate between(Vec2 from, Vec2 to, float height_m) {
    const Vec2 middle = (from + to) * 0.5F;
    return {{middle.x, middle.y, height_m}, unit(to - from), length(to - from) / 2};
  }

  /// Returns a point's distances along the gate from its middle, and to the left of it.
  WAKELINE_HOST_DEVICE Vec2 local(Vec2 point) const { return into(along, point - middle.xy()); }

  /// The parallel gate whose line passes through a point.
  WAKELINE_HOST_DEVICE Gate moved_to(Vec2 point) const {
    const Vec2 shift = left_of(along) * local(point).y;
    return {middle + Vec3f{shift.x, shift.y}, along, half_width_m, exit};
  }

  /// How far from the middle the centre of a body can pass.
  WAKELINE_HOST_DEVICE float half_passage_m(float radius_m) const { return std::max(0.F, half_width_m - radius_m); }

  /// The nearest point at which a body can pass.
  WAKELINE_HOST_DEVICE Vec3f nearest(Vec2 point, float radius_m) const {
    const Vec2 offset = along * std::clamp(local(point).x, -half_passage_m(radius_m), half_passage_m(radius_m));
    return middle + Vec3f{offset.x, offset.y};
  }
};

}  // namespace wakeline::navigation
