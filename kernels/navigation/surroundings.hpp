#pragma once

#include "kernels/navigation/throng.hpp"

namespace wakeline::navigation {

/// The few least of some gaps, each with an index that also breaks ties. Those below zero count as zero.
template <int room>
struct Nearest {
  std::array<std::uint64_t, room> keys;

  WAKELINE_HOST_DEVICE explicit Nearest(float range_m) {
    for (std::uint64_t& key : keys) key = key_of(range_m, -1);
  }

  WAKELINE_HOST_DEVICE static std::uint64_t key_of(float gap_m, int index) {
    return std::uint64_t{__builtin_bit_cast(std::uint32_t, std::max(0.F, gap_m))} << 32 |
           static_cast<std::uint32_t>(index + 1);
  }

  WAKELINE_HOST_DEVICE float worst_m() const {
    return __builtin_bit_cast(float, static_cast<std::uint32_t>(keys[room - 1] >> 32));
  }
  WAKELINE_HOST_DEVICE bool takes(float gap_m, int index) const { return key_of(gap_m, index) < keys[room - 1]; }

  /// −1 past the last.
  WAKELINE_HOST_DEVICE int operator[](int i) const { return static_cast<int>(keys[i] & 0xFFFFFFFF) - 1; }

  WAKELINE_HOST_DEVICE void add(float gap_m, int index) {
    std::uint64_t key = key_of(gap_m, index);
    WAKELINE_UNROLLED
    for (std::uint64_t& held : keys) {
      const std::uint64_t lesser = std::min(held, key);
      key = std::max(held, key);
      held = lesser;
    }
  }
};

/// The walls and the agents that one agent can see.
class Surroundings {
 public:
  WAKELINE_HOST_DEVICE Surroundings(const Throng& throng, int index)
      : throng_(throng), index_(index), own_(throng.bodies[index]), walls_(throng.walls.near(own_.place)) {}

  WAKELINE_HOST_DEVICE bool is_hidden(Vec2 place) const {
    for (const int index : walls_) {  // NOLINT(readability-use-anyofallof): it is device code too.
      const Wall& wall = throng_.walls.walls[index];
      if (throng_.is_level(wall.height, own_.height_m) && wall.crosses({own_.place, place})) return true;
    }
    return false;
  }

  /// Ring by ring of cells, and only in those that could hold a nearer one.
  WAKELINE_HOST_DEVICE Nearest<most_neighbours> find_neighbours() const {
    const float cell_m = throng_.cell_m;
    Nearest<most_neighbours> near(sight_rings * cell_m - throng_.widest_m);
    const Vec2 at{own_.place.x / cell_m, own_.place.y / cell_m};
    const auto gap = [](float place, int step) WAKELINE_INLINED {
      const float inside = place - std::floor(place);
      return step == 0 ? 0 : (step > 0 ? static_cast<float>(step) - inside : inside - static_cast<float>(step + 1));
    };
    for (int ring = 0;
         ring <= sight_rings && static_cast<float>(ring - 1) * cell_m - throng_.widest_m <= near.worst_m(); ++ring) {
      for (int y = -ring; y <= ring; ++y) {
        for (int x = -ring; x <= ring; x += std::abs(y) == ring ? 1 : 2 * ring) {
          if (length(Vec2{gap(at.x, x), gap(at.y, y)}) * cell_m - throng_.widest_m - 1e-3F <= near.worst_m())
            look_in(throng_.cell_of(floor_of(at.x) + x, floor_of(at.y) + y), near);
        }
      }
    }
    return near;
  }

 protected:
  const Throng& throng_;
  int index_;
  Body own_;
  std::span<const int> walls_;

 private:
  WAKELINE_HOST_DEVICE void look_in(int cell, Nearest<most_neighbours>& near) const {
    for (std::int64_t i = throng_.first[cell], end = throng_.first[cell + 1]; i < end; ++i) {
      const Entry entry = throng_.entries[i];
      const float gap_m = length(entry.place - own_.place) - entry.radius_m;
      if (!near.takes(gap_m, entry.agent) || entry.agent == index_) continue;
      if (throng_.storeys.count > 0 && !throng_.is_level(throng_.bodies[entry.agent].height_m, own_.height_m)) continue;
      if (!is_hidden(entry.place)) near.add(gap_m, entry.agent);
    }
  }
};

}  // namespace wakeline::navigation
