#pragma once

#include <algorithm>
#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/navigation/space/shapes.hpp"
#include "kernels/navigation/space/voxel_traversal.hpp"

namespace wakeline::navigation {

struct Wall {
  Vec2 from;
  Vec2 to;
  float height;  ///< The height of the floor that the wall bounds.

  /// Returns the vector from a point to the nearest point of the wall.
  WAKELINE_HOST_DEVICE Vec2 towards(Vec2 point) const {
    const Vec2 line = to - from;
    const float fraction = dot(point - from, line) / (dot(line, line) + 1e-30F);
    return fraction <= 0 ? from - point : (fraction >= 1 ? to - point : from - point + line * fraction);
  }

  WAKELINE_HOST_DEVICE float square_distance(Vec2 point) const {
    const Vec2 way = towards(point);
    return dot(way, way);
  }

  WAKELINE_HOST_DEVICE bool crosses(const Wall& other) const {
    const auto parts = [](const Wall& a, const Wall& b) WAKELINE_INLINED {
      return (cross(a.to - a.from, b.from - a.from) > 0) != (cross(a.to - a.from, b.to - a.from) > 0);
    };
    return parts(*this, other) && parts(other, *this);
  }

  /// Whether a ray from the point towards +x crosses the wall.
  WAKELINE_HOST_DEVICE bool is_east_of(Vec2 point) const {
    return (from.y > point.y) != (to.y > point.y) && (cross(to - from, point - from) > 0) == (to.y > from.y);
  }
};

/// The walls of one storey. By default that is all of them.
struct Storey {
  float height_m = 0;
  float reach_m = INFINITY;

  WAKELINE_HOST_DEVICE bool has(const Wall& wall) const { return std::abs(wall.height - height_m) < reach_m; }
};

/// A grid whose cells list the walls within some reach of them.
struct WallGrid {
  const Wall* walls = nullptr;
  int count = 0;
  const int* first = nullptr;
  const int* listed = nullptr;
  Vec2 corner{};
  float cells_per_m = 0;
  int columns = 0;
  int rows = 0;

  WAKELINE_HOST_DEVICE Vec3f in_cells(Vec2 point) const {
    return {(point.x - corner.x) * cells_per_m, (point.y - corner.y) * cells_per_m};
  }

  WAKELINE_HOST_DEVICE std::span<const int> near(int column, int row) const {
    if (column < 0 || row < 0 || column >= columns || row >= rows) return {};
    const int cell = row * columns + column;
    return {listed + first[cell], static_cast<std::size_t>(first[cell + 1] - first[cell])};
  }

  WAKELINE_HOST_DEVICE std::span<const int> near(Vec2 point) const {
    return near(floor_of(in_cells(point).x), floor_of(in_cells(point).y));
  }

  /// Whether a line keeps its clearance from each wall or, where an end is nearer than that, comes no nearer.
  WAKELINE_HOST_DEVICE bool is_clear(Vec2 from, Vec2 to, float clearance) const {
    const float wanted = clearance * clearance;
    const Wall line{from, to};
    return !any_along(line, [&](const Wall& wall) WAKELINE_INLINED {
      if (wall.crosses(line)) return true;
      const float passing = std::min(line.square_distance(wall.from), line.square_distance(wall.to));
      return passing < wanted && passing <= 0.999F * std::min(wall.square_distance(from), wall.square_distance(to));
    });
  }

  /// Whether a line crosses none of a storey's walls.
  WAKELINE_HOST_DEVICE bool is_open(Vec2 from, Vec2 to, Storey storey) const {
    const Wall line{from, to};
    return !any_along(line, [&](const Wall& wall) WAKELINE_INLINED { return wall.crosses(line) && storey.has(wall); });
  }

  /// Whether any wall in the cells that a line passes meets a condition.
  template <class Condition>
  WAKELINE_HOST_DEVICE bool any_along(const Wall& line, Condition meets) const {
    VoxelTraversal traversal(in_cells(line.from), in_cells(line.to));
    int column = floor_of(in_cells(line.from).x);
    int row = floor_of(in_cells(line.from).y);
    for (int direction = 4; direction >= 0; direction = traversal.next()) {
      column += direction < 2 ? 1 - 2 * direction : 0;
      row += direction / 2 == 1 ? 5 - 2 * direction : 0;
      for (const int index : near(column, row)) {
        if (meets(walls[index])) return true;
      }
    }
    return false;
  }

  /// Whether the rings wind round a point. It looks east, and counts each wall in the cell where it crosses.
  WAKELINE_HOST_DEVICE bool encloses(Vec2 point) const {
    const Vec3f start = in_cells(point);
    if (!(start.x >= 0 && start.x < static_cast<float>(columns) && start.y >= 0 && start.y < static_cast<float>(rows)))
      return false;
    int turns = 0;
    for (int column = floor_of(start.x); column < columns; ++column) {
      for (const int index : near(column, floor_of(start.y))) {
        const Wall& wall = walls[index];
        if (wall.square_distance(point) == 0) return false;
        if ((wall.from.y > point.y) == (wall.to.y > point.y)) continue;
        const float x = wall.from.x + (wall.to.x - wall.from.x) * (point.y - wall.from.y) / (wall.to.y - wall.from.y);
        if (x > point.x && floor_of(in_cells({x, 0}).x) == column) turns += wall.to.y > point.y ? 1 : -1;
      }
    }
    return turns > 0;
  }
};

/// Owns a grid of walls in a back end's memory.
class WallIndex {
 public:
  WallIndex() = default;
  WallIndex(Backend backend, const std::vector<LineSegment>& segments, const Vec3& origin, double reach_m);

  const WallGrid& grid() const { return grid_; }

 private:
  Buffer<Wall> walls_;
  Buffer<int> first_;
  Buffer<int> listed_;
  WallGrid grid_;
};

}  // namespace wakeline::navigation
