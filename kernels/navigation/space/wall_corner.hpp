#pragma once

#include "kernels/navigation/space/walls.hpp"

namespace wakeline::navigation {

/// A corner that projects into the free space. That lies to the left of each wall, so the walls turn right here.
struct WallCorner {
  Vec2 tip{};
  Vec2 back{};           ///< From the tip to the start of the wall that leads to it. It is zero if there is no corner.
  Vec2 onward{};         ///< From the tip to the end of the wall that leads away.
  float rounding_m = 0;  ///< How far from the tip a rounded corner's straight walls end.

  /// Returns the corner of a storey whose tip is nearest to a point, and within some reach of it.
  WAKELINE_HOST_DEVICE static WallCorner near(const WallGrid& grid, Vec2 point, float reach_m, Storey storey) {
    int second = -1;
    for (const int index : grid.near(point)) {
      const float apart_m = length(grid.walls[index].from - point);
      if (apart_m < reach_m && storey.has(grid.walls[index])) reach_m = apart_m, second = index;
    }
    const int first = second < 0 ? -1 : round_the_corner(grid, storey, second, false);
    return first < 0 ? WallCorner{} : between(grid, storey, first, second);
  }

 private:
  /// Shorter walls that all turn one way make one rounded corner, if they turn by 30° to 150° in all.
  static constexpr float max_curve_wall_m = 1.5F;
  static constexpr float min_rounded_turn_sine = 0.5F;

  /// A curve is followed over at most so many walls, since that of a pillar has no end.
  static constexpr int max_curve_walls = 32;

  /// Returns the wall that follows one, or that comes before it, if the two turn right. Otherwise it returns −1.
  WAKELINE_HOST_DEVICE static int round_the_corner(const WallGrid& grid, Storey storey, int index, bool follows) {
    for (const int other : grid.near(follows ? grid.walls[index].to : grid.walls[index].from)) {
      const Wall& first = grid.walls[follows ? index : other];
      const Wall& second = grid.walls[follows ? other : index];
      if (norm(first.to - second.from) == 0 && cross(first.to - first.from, second.to - second.from) < 0 &&
          storey.has(grid.walls[other]))
        return other;
    }
    return -1;
  }

  /// Goes along the short walls of a curve, and returns the wall at its end.
  WAKELINE_HOST_DEVICE static const Wall& past_curve(const WallGrid& grid, Storey storey, int index, bool onwards) {
    for (int i = 0; i < max_curve_walls; ++i) {
      const bool is_short = length(grid.walls[index].to - grid.walls[index].from) < max_curve_wall_m;
      const int next = is_short ? round_the_corner(grid, storey, index, onwards) : -1;
      if (next < 0) break;
      index = next;
    }
    return grid.walls[index];
  }

  /// A rounded corner has its tip where its straight walls would meet. The end of a thin wall has no such point.
  WAKELINE_HOST_DEVICE static WallCorner between(const WallGrid& grid, Storey storey, int first, int second) {
    const Wall& before = past_curve(grid, storey, first, false);
    const Wall& after = past_curve(grid, storey, second, true);
    const Vec2 in = unit(before.to - before.from);
    const Vec2 out = unit(after.to - after.from);
    const bool is_pillar =
        length(before.to - before.from) < max_curve_wall_m && length(after.to - after.from) < max_curve_wall_m;
    if (!is_pillar && cross(in, out) < -min_rounded_turn_sine) {
      const float ahead_m = cross(after.from - before.to, out) / cross(in, out);
      const Vec2 meeting = before.to + in * ahead_m;
      return {meeting, before.from - meeting, after.to - meeting, std::max(ahead_m, length(after.from - meeting))};
    }
    const Vec2 sharp = grid.walls[second].from;
    return {sharp, grid.walls[first].from - sharp, grid.walls[second].to - sharp};
  }
};

}  // namespace wakeline::navigation
