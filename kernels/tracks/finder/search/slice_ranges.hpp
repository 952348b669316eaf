#pragma once

#include "kernels/tracks/finder/search/finder_view.hpp"
#include "kernels/tracks/finder/search/slice_reach.hpp"

namespace wakeline::tracks {

/// An arc has at least this many hits, which bounds their number.
inline constexpr int min_arc_hits = 3;

/// How many slots all the slices have.
struct SlotCounts {
  int candidates;
  int arcs;
};

/// Writes a SliceRange for each slice, with the hits in its reach. Throws std::invalid_argument if they do not fit.
/// Those hits follow from the `reaches`, or from the `times` if there are none.
SlotCounts plan_ranges(std::span<const Slice> slices, int hit_count, std::span<const std::int32_t> times,
                       std::span<const SliceReach> reaches, int reach_ns, SliceRange* written);

}  // namespace wakeline::tracks
