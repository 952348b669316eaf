#pragma once

#include "kernels/navigation/voxels.hpp"

namespace wakeline::navigation {

/// The top of a column's solid voxels, with room to stand.
struct Floor {
  int column;  ///< Counted row by row.
  float height_m;
  float ceiling_m;
  std::uint32_t clearance;    ///< The square of the gap to where no one can step, in voxels.
  std::array<int, 4> beside;  ///< The floor that a step in each direction leads to, or −1.
};

/// The space of a walker: floors, any number of them above each other.
struct Storeys {
  static constexpr int directions = 4;

  Voxels voxels{};  ///< Their values are needed only to find the floors.
  float height_m = 0;
  float step_m = 0;
  std::uint32_t least = 0;        ///< The clearance of a free floor.
  std::int64_t* first = nullptr;  ///< Of each column's floors.
  Floor* floors = nullptr;
  int count = 0;

  WAKELINE_HOST_DEVICE int cells() const { return count; }
  WAKELINE_HOST_DEVICE std::uint32_t clearance(int cell) const { return floors[cell].clearance; }
  WAKELINE_HOST_DEVICE int neighbour(int cell, int direction) const {
    return cell < 0 ? -1 : floors[cell].beside[direction];
  }

  WAKELINE_HOST_DEVICE Spot spot(int cell) const {
    const int row = floors[cell].column / voxels.columns;
    return {{(static_cast<float>(floors[cell].column % voxels.columns) + 0.5F) * voxels.side_m,
             (static_cast<float>(row) + 0.5F) * voxels.side_m, floors[cell].height_m},
            cell};
  }

  WAKELINE_HOST_DEVICE Crossings crossings(const Point& from, const Point& to) const {
    return {voxels.scaled({from.x, from.y}), voxels.scaled({to.x, to.y})};
  }

  /// Where one comes who walks straight to above or below a point, if all the floors on the way have so much clearance.
  WAKELINE_HOST_DEVICE Spot reach(const Spot& from, const Point& to, std::uint32_t wanted) const {
    Crossings line = crossings(from.at, to);
    for (int cell = from.cell; cell >= 0 && clearance(cell) >= wanted;) {
      const int direction = line.next();
      if (direction < 0) return {{to.x, to.y, floors[cell].height_m}, cell};
      cell = neighbour(cell, direction);
    }
    return {};
  }

  WAKELINE_HOST_DEVICE bool sees(const Spot& from, const Spot& to) const {
    return reach(from, to.at, least).cell == to.cell;
  }

  /// The floor nearest to a point's height, within the walker's; for a height of NaN, the lowest that has a way to a
  /// free one.
  WAKELINE_HOST_DEVICE End locate(const Point& point) const {
    const Point scaled = voxels.scaled(point);
    if (!(std::abs(scaled.x) + std::abs(scaled.y) < 1e6F) || !voxels.has(floor_of(scaled.x), floor_of(scaled.y), 0))
      return {};
    const int column = voxels.index(floor_of(scaled.x), floor_of(scaled.y), 0);
    End end;
    float miss_m = height_m;
    for (auto cell = static_cast<int>(first[column]); cell < first[column + 1]; ++cell) {
      const float off_m = std::abs(floors[cell].height_m - point.z);
      if (std::isnan(off_m) ? end.anchor.cell >= 0 : off_m >= miss_m) continue;
      miss_m = off_m;
      end.exact = {{point.x, point.y, floors[cell].height_m}, cell};
      end.anchor = anchor_of(end.exact);
    }
    return end;
  }

  WAKELINE_HOST_DEVICE Spot anchor_of(const Spot& exact) const {
    const Spot centre = spot(exact.cell);
    if (clearance(exact.cell) >= least) return centre;
    const int range = 2 + static_cast<int>(std::sqrt(static_cast<float>(least)));
    Spot best;
    for (int y = -range; y <= range; ++y) {
      for (int x = -range; x <= range; ++x) {
        const Spot other =
            reach(exact, centre.at + Point{static_cast<float>(x), static_cast<float>(y)} * voxels.side_m, 0);
        if (other.cell >= 0 && clearance(other.cell) >= least &&
            (best.cell < 0 || distance(other.at, exact.at) < distance(best.at, exact.at)))
          best = spot(other.cell);
      }
    }
    return best;
  }

  /// Emits the fewest points after `from` that keep the line above the floors, by no more than half a step.
  template <class Emit>
  WAKELINE_HOST_DEVICE void lay(const Spot& from, const Spot& to, Emit emit) const {
    Vec2 start{0, from.at.z};  // These are a share of the line and a height.
    float last = 0;
    float lowest = -INFINITY;
    float highest = INFINITY;
    const auto pass = [&](float share, float floor_m, float room_m) WAKELINE_INLINED {
      share = std::max(share, last + 1e-6F);
      const auto slope = [&](float z) WAKELINE_INLINED { return (z - start.y) / (share - start.x); };
      if (slope(floor_m) > highest || slope(floor_m + room_m) < lowest) {
        start = {last, start.y + lowest * (last - start.x)};
        const Point level = from.at + (to.at - from.at) * last;
        emit(Point{level.x, level.y, start.y});
        lowest = -INFINITY;
        highest = INFINITY;
      }
      lowest = std::max(lowest, slope(floor_m));
      highest = std::min(highest, slope(floor_m + room_m));
      last = share;
    };
    Crossings line = crossings(from.at, to.at);
    for (int cell = from.cell, direction = line.next(); direction >= 0 && neighbour(cell, direction) >= 0;
         direction = line.next()) {
      const float before_m = floors[cell].height_m;
      cell = neighbour(cell, direction);
      pass(line.share, std::max(before_m, floors[cell].height_m), step_m / 2 + voxels.side_m);
    }
    pass(1, to.at.z, 0);
    emit(to.at);
  }
};

/// The steps from voxels to floors, in their order. The first two take a column, and the others a floor.
struct FindFloors {
  enum Stage : std::uint8_t { count, list, link, measure_rows, measure };

  Storeys storeys;
  Stage stage;
  int* row_gaps;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    if (stage == count) storeys.first[index] = scan(index, nullptr);
    if (stage == list) scan(index, storeys.floors + storeys.first[index]);
    if (stage == link) link_floor(storeys.floors[index]);
    if (stage == measure_rows) row_gaps[index] = std::min(gap(index, 0), gap(index, 1));
    if (stage == measure) storeys.floors[index].clearance = clearance(index);
  }

  /// A low kerb or riser counts as floor, if there is a walkable face within a step under its top.
  WAKELINE_HOST_DEVICE int scan(int column, Floor* into) const {
    const Voxels& voxels = storeys.voxels;
    const auto voxel = [&](int layer)
                           WAKELINE_INLINED { return voxels.values[column + layer * voxels.columns * voxels.rows]; };
    int found = 0;
    float walkable_m = -INFINITY;
    for (int layer = 0; layer < voxels.layers; ++layer) {
      const std::uint32_t value = voxel(layer);
      if (value == 0) continue;
      const float top_m =
          (static_cast<float>(layer) + static_cast<float>(value & ~Voxels::walkable) / Voxels::full) * voxels.layer_m;
      if ((value & Voxels::walkable) != 0) walkable_m = top_m;
      int above = layer + 1;
      while (above < voxels.layers && voxel(above) == 0) ++above;
      const float ceiling_m = above < voxels.layers ? static_cast<float>(above) * voxels.layer_m : INFINITY;
      if (top_m - walkable_m > storeys.step_m || ceiling_m - top_m < storeys.height_m) continue;
      if (into != nullptr) into[found] = {column, top_m, ceiling_m, 0, {-1, -1, -1, -1}};
      ++found;
    }
    return found;
  }

  WAKELINE_HOST_DEVICE void link_floor(Floor& own) const {
    const Voxels& voxels = storeys.voxels;
    for (int direction = 0; direction < 4; ++direction) {
      const int step = 1 - direction % 2 * 2;
      const int column = own.column % voxels.columns + (direction < 2 ? step : 0);
      const int row = own.column / voxels.columns + (direction < 2 ? 0 : step);
      if (!voxels.has(column, row, 0)) continue;
      for (std::int64_t cell = storeys.first[voxels.index(column, row, 0)];
           cell < storeys.first[voxels.index(column, row, 0) + 1]; ++cell) {
        const Floor& other = storeys.floors[cell];
        if (std::abs(other.height_m - own.height_m) <= storeys.step_m + 1e-3F &&
            std::min(other.ceiling_m, own.ceiling_m) - std::max(other.height_m, own.height_m) >= storeys.height_m)
          own.beside[direction] = static_cast<int>(cell);
      }
    }
  }

  /// Whether any of the eight floors round it is out of reach.
  WAKELINE_HOST_DEVICE bool is_edge(int cell) const {
    for (int x = 0; x < 2; ++x) {
      for (int y = 2; y < 4; ++y) {
        const int corner = storeys.neighbour(storeys.neighbour(cell, x), y);
        if (corner < 0 || corner != storeys.neighbour(storeys.neighbour(cell, y), x)) return true;
      }
    }
    return false;
  }

  /// Distances are exact up to this much past a free floor's, and stay level from there.
  WAKELINE_HOST_DEVICE int farthest() const {
    return 32 + static_cast<int>(std::sqrt(static_cast<float>(storeys.least)));
  }

  WAKELINE_HOST_DEVICE int gap(int cell, int direction) const {
    int steps = 0;
    for (const int most = farthest(); steps < most && !is_edge(cell); ++steps)
      cell = storeys.neighbour(cell, direction);
    return steps;
  }

  /// The way to the nearest edge, first along a column and then along a row, lies within the free disc. So the
  /// transform that is exact on a plane is so on storeys too.
  WAKELINE_HOST_DEVICE int clearance(int start) const {
    int best = row_gaps[start] * row_gaps[start];
    for (int direction = 2; direction < 4; ++direction) {
      for (int steps = 1, cell = start; steps * steps < best; ++steps) {
        cell = storeys.neighbour(cell, direction);
        best = std::min(best, steps * steps + row_gaps[cell] * row_gaps[cell]);
      }
    }
    return best;
  }
};

}  // namespace wakeline::navigation
