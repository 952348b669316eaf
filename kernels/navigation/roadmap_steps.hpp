#pragma once

#include <algorithm>

#include "kernels/navigation/point.hpp"

/// What is asked of a roadmap's space, which is a Plane, a Volume or Storeys.
namespace wakeline::navigation {

template <class Space>
struct Locate {
  Space space;
  const Point* points;
  End* ends;

  WAKELINE_HOST_DEVICE void operator()(int i) const { ends[i] = space.locate(points[i]); }
};

/// Which nodes each viewer sees within a range: a word for 32 of them.
template <class Space>
struct Survey {
  Space space;
  const Spot* viewers;
  const Spot* nodes;
  int node_count;
  float range_m;
  bool paired;  ///< Each viewer has one node, its own.
  std::uint32_t* words;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int row = (node_count + 31) / 32;
    const Spot viewer = viewers[index / row];
    const int first = paired ? index : index % row * 32;
    const int count = paired ? 1 : std::min(32, node_count - first);
    std::uint32_t seen = 0;
    for (int bit = 0; bit < count && viewer.cell >= 0; ++bit) {
      const Spot node = nodes[first + bit];
      if (node.cell >= 0 && distance(viewer.at, node.at) <= range_m && space.sees(viewer, node)) seen |= 1U << bit;
    }
    words[index] = seen;
  }
};

/// Where a path's spots are among those of all, and how many there is room for.
struct Stretch {
  std::int64_t first;
  int count;
  int room;
};

/// Pulls a path tight: it skips what a line of sight can, slides the bends along their legs, and cuts their corners.
template <class Space>
struct Shorten {
  Space space;
  Stretch* stretches;
  Spot* spots;

  WAKELINE_HOST_DEVICE Spot toward(const Spot& from, const Spot& to, float share) const {
    return space.reach(from, from.at + (to.at - from.at) * share, space.least);
  }

  WAKELINE_HOST_DEVICE bool joins(const Spot& from, const Spot& to) const {
    return from.cell >= 0 && to.cell >= 0 && space.sees(from, to);
  }

  WAKELINE_HOST_DEVICE int skip(Spot* path, int count) const {
    int kept = 1;
    for (int i = 1; i < count; ++i) {
      if (i + 1 == count || !joins(path[kept - 1], path[i + 1])) path[kept++] = path[i];
    }
    return kept;
  }

  /// Moves the ends of a chord from a bend along its legs, by so much of each at most, as far as the chord stays clear.
  WAKELINE_HOST_DEVICE std::array<Spot, 2> chord(const Spot* bend, float back, float ahead) const {
    std::array<Spot, 2> best{};
    float share = 0.5F;
    for (int round = 2; round < 8; ++round) {
      const Spot from = back > 1 ? bend[-1] : toward(bend[0], bend[-1], back * share);
      const Spot to = ahead > 1 ? bend[1] : toward(bend[0], bend[1], ahead * share);
      const bool clear = joins(from, to) && joins(bend[-1], from) && joins(to, bend[1]);
      if (clear) best = {from, to};
      share += (clear ? 1.F : -1.F) / static_cast<float>(1 << round);
    }
    return best;
  }

  /// Returns how many spots the bend has become.
  WAKELINE_HOST_DEVICE int tighten(Spot* bend, int after, bool may_split) const {
    constexpr float fixed = 2;
    if (const Spot slid = chord(bend, fixed, 1)[1]; slid.cell >= 0) bend[0] = slid;
    if (const Spot slid = chord(bend, 1, fixed)[0]; slid.cell >= 0) bend[0] = slid;
    if (!may_split) return 1;
    const float back_m = distance(bend[-1].at, bend[0].at) + 1e-6F;
    const float ahead_m = distance(bend[0].at, bend[1].at) + 1e-6F;
    const auto [from, to] = chord(bend, std::min(1.F, ahead_m / back_m), std::min(1.F, back_m / ahead_m));
    if (from.cell < 0 || distance(from.at, bend[0].at) + distance(bend[0].at, to.at) - distance(from.at, to.at) <
                             space.voxels.side_m / 2)
      return 1;
    for (int i = after; i > 0; --i) bend[i + 1] = bend[i];
    bend[0] = from;
    bend[1] = to;
    return 2;
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    Stretch& stretch = stretches[index];
    if (stretch.count == 0) return;
    Spot* const path = spots + stretch.first;
    int count = skip(path, stretch.count);
    for (int round = 0; round < 3; ++round) {
      for (int i = 1; i + 1 < count;) {
        const int made = tighten(path + i, count - 1 - i, round < 2 && count < stretch.room);
        i += made;
        count += made - 1;
      }
      count = skip(path, count);
    }
    stretch.count = count;
  }
};

/// Turns paths into waypoints. Without room for them, it counts them.
template <class Space>
struct Lay {
  Space space;
  const Stretch* stretches;
  const Spot* spots;
  std::int64_t* first;
  Point* waypoints;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Spot* const path = spots + stretches[index].first;
    std::int64_t count = 0;
    const auto emit = [&](const Point& point) WAKELINE_INLINED {
      if (waypoints != nullptr) waypoints[first[index] + count] = point;
      ++count;
    };
    for (int i = 0; i < stretches[index].count; ++i) i == 0 ? emit(path[0].at) : space.lay(path[i - 1], path[i], emit);
    if (waypoints == nullptr) first[index] = count;
  }
};

}  // namespace wakeline::navigation
