#pragma once

#include "kernels/tracks/finder/circles/search_step.hpp"
#include "kernels/tracks/finder/search/slot_list.hpp"

namespace wakeline::tracks {

/// The triplet and Hough finders, which look for circles through the beam, with one team of threads for each slice.
class CircleSearch {
 public:
  CircleSearch(Backend backend, const Geometry& geometry);

  /// Returns the slots of the accepted candidates, which have not yet been tested against noise.
  SlotList run(const FinderView& shared, std::span<const Slice> slices, int arc_slots, Stream& stream);

 private:
  Buffer<Row> rows_;
  Buffer<Acceptance> acceptance_;
  Buffer<std::int32_t> queue_;
  Buffer<std::int32_t> counters_;
  Buffer<std::int32_t> owners_;
  Buffer<std::uint8_t> tried_;
  Buffer<Vec2> virtual_hits_;
  Buffer<Arc> arcs_;
  Buffer<std::uint16_t> arc_hits_;
  Buffer<ArcCounts> arc_counts_;
  Buffer<std::int32_t> accepted_slots_;
};

}  // namespace wakeline::tracks
