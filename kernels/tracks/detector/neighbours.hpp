#pragma once

#include "kernels/tracks/detector/geometry.hpp"

namespace wakeline::tracks {

inline constexpr int compass_points = 8;

/// Each tube has these lists of other tubes, the nearest first. No list has a masked tube.
enum class NeighbourList : std::uint8_t {
  touching,    ///< The parallel tubes that a track meets just before or after it.
  parallel,    ///< The parallel tubes within a few pitches, on which a seed is confirmed.
  around,      ///< The tubes within two pitches, itself included, in which the density of hits is measured.
  in_contact,  ///< The tubes that it touches anywhere along its length, itself included.
  ahead,  ///< The tubes that a track may meet next. Each point of the compass has two lists: near ones, then far ones.
};
inline constexpr int lists_per_tube = static_cast<int>(NeighbourList::ahead) + 2 * compass_points;

/// Counts eighths of a turn, from the x axis.
WAKELINE_HOST_DEVICE int compass_point(Vec2 direction) {
  const bool south = direction.y < 0;
  const Vec2 north = south ? direction * -1 : direction;
  const int quarter = north.x >= 0 ? (north.y > north.x ? 1 : 0) : (north.y > -north.x ? 2 : 3);
  return quarter + (south ? 4 : 0);
}

struct TubeList {
  const std::uint16_t* first;
  const std::uint16_t* last;

  WAKELINE_HOST_DEVICE const std::uint16_t* begin() const { return first; }
  WAKELINE_HOST_DEVICE const std::uint16_t* end() const { return last; }
  WAKELINE_HOST_DEVICE int size() const { return static_cast<int>(last - first); }
};

struct NeighbourView {
  const std::int32_t* starts;
  const std::uint16_t* tubes;

  WAKELINE_HOST_DEVICE TubeList of(int tube, NeighbourList list) const {
    const int index = tube * lists_per_tube + static_cast<int>(list);
    return {tubes + starts[index], tubes + starts[index + 1]};
  }
  WAKELINE_HOST_DEVICE TubeList ahead(int tube, Vec2 direction, bool with_far) const {
    const int index = tube * lists_per_tube + static_cast<int>(NeighbourList::ahead) + 2 * compass_point(direction);
    return {tubes + starts[index], tubes + starts[index + (with_far ? 2 : 1)]};
  }
};

/// The list `parallel` of each tube, for a caller that needs no other.
std::vector<std::vector<std::uint16_t>> parallel_neighbours(const Geometry& geometry);

/// The lists of all tubes. They take about 0.1 s to make, so the finders of a process share them.
struct Neighbours {
  explicit Neighbours(const Geometry& geometry);

  std::vector<std::int32_t> starts{0};
  std::vector<std::uint16_t> tubes;
};

}  // namespace wakeline::tracks
