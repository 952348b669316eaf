#pragma once

#include "kernels/navigation/orca.hpp"

namespace wakeline::navigation {

/// A fan of directions, each with the pace that those ahead in it allow. It is why a dense crowd is slow, and why it
/// spreads over a door's width.
class Lanes {
 public:
  WAKELINE_HOST_DEVICE Lanes(Vec2 ahead, float pace_mps) {
    constexpr Vec2 turn{0.921061F, 0.389418F};  // 0.4 rad
    lanes_[0] = {ahead, pace_mps};
    WAKELINE_UNROLLED
    for (int i = 1; i < count; ++i)
      lanes_[i] = {out_of(lanes_[i < 2 ? 0 : i - 2].direction, {turn.x, i % 2 == 0 ? turn.y : -turn.y}), pace_mps};
  }

  /// The way straight ahead is the route's, which may graze a wall.
  WAKELINE_HOST_DEVICE void keep_off(const HalfPlane& wall) {
    WAKELINE_UNROLLED
    for (int i = 1; i < count; ++i) {
      Lane& lane = lanes_[i];
      if (wall.shortfall(lane.direction * lane.pace_mps) > 0)
        lane.pace_mps = wall.least / dot(wall.normal, lane.direction);
    }
  }

  WAKELINE_HOST_DEVICE void keep_behind(Vec2 offset, float half_width_m, float pace_mps) {
    WAKELINE_UNROLLED
    for (Lane& lane : lanes_) {
      if (dot(offset, lane.direction) > 0 && std::abs(cross(offset, lane.direction)) < half_width_m)
        lane.pace_mps = std::min(lane.pace_mps, pace_mps);
    }
  }

  /// The velocity that gains most ground. Of two alike it takes the right one.
  WAKELINE_HOST_DEVICE Vec2 best() const {
    Vec2 best{};
    WAKELINE_UNROLLED
    for (const Lane& lane : lanes_) {
      if (lane.pace_mps * dot(lane.direction, lanes_[0].direction) > 1.001F * dot(best, lanes_[0].direction))
        best = lane.direction * lane.pace_mps;
    }
    return best;
  }

 private:
  struct Lane {
    Vec2 direction;
    float pace_mps;
  };

  static constexpr int count = 7;
  std::array<Lane, count> lanes_;
};

}  // namespace wakeline::navigation
