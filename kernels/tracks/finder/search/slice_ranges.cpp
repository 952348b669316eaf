#include "kernels/tracks/finder/search/slice_ranges.hpp"

#include <stdexcept>
#include <utility>

#include "common/compute/threads.hpp"

namespace wakeline::tracks {
namespace {

/// Widens each range to the hits in its reach.
void widen_ranges(std::span<SliceRange> ranges, std::span<const std::int32_t> times, int reach_ns) {
  // Only the times at the cuts are read, and each would wait for memory.
  for (const SliceRange& range : ranges) __builtin_prefetch(&times[range.own_first], 0, 2);
  const auto in_reach = [&](int early, int late) { return std::int64_t{times[late]} - times[early] <= reach_ns; };
  for (SliceRange& range : ranges) {
    const int earliest = std::max(0, range.own_first - max_slice_hits);
    const int latest = std::min(static_cast<int>(times.size()), range.own_end + max_slice_hits);
    for (const int stride : {16, 4, 1}) {
      while (range.first - stride >= earliest && in_reach(range.first - stride, range.own_first)) range.first -= stride;
      while (range.end + stride <= latest && in_reach(range.own_end - 1, range.end + stride - 1)) range.end += stride;
    }
  }
}

}  // namespace

SlotCounts plan_ranges(std::span<const Slice> slices, int hit_count, std::span<const std::int32_t> times,
                       std::span<const SliceReach> reaches, int reach_ns, SliceRange* written) {
  int first = 0;
  for (SliceRange* range = written; const auto& [hits, round] : slices) {
    if (hits < 1 || hits > max_slice_hits || hits > hit_count - first || round < 0 || round > (reach_ns > 0 ? 1 : 0))
      throw std::invalid_argument("its slices do not fit its hits");
    *range++ = {first, first, first + hits, first + hits, round};
    first += hits;
  }
  if (first != hit_count || (reaches.empty() && first != std::ssize(times)))
    throw std::invalid_argument("its slices do not fit its hits");

  constexpr std::size_t part_slices = 1024;
  const std::span ranges(written, slices.size());
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    ranges[i].first = std::max(0, ranges[i].first - reaches[i].before);
    ranges[i].end = std::min(hit_count, ranges[i].end + reaches[i].after);
  }
  if (reach_ns > 0 && reaches.empty())
    in_runs(ranges.size(), part_slices, [&](std::size_t from, std::size_t end) {
      widen_ranges(ranges.subspan(from, end - from), times, reach_ns);
    });
  std::array<int, 2> reached{};
  SlotCounts slots{};
  for (SliceRange& range : ranges) {
    if (range.own_first < reached[range.round])
      throw std::invalid_argument("two slices of one round reach the same hit");
    range.first = std::max(range.first, std::exchange(reached[range.round], range.end));
    // A track has at least five hits, and may have them in the slice or in its reach.
    const int hits = range.end - range.first;
    range.slots = hits < 5 ? 0 : (hits + range.own_end - range.own_first) / 10 + 1;
    range.first_slot = std::exchange(slots.candidates, slots.candidates + range.slots);
    range.first_arc = std::exchange(slots.arcs, slots.arcs + hits / min_arc_hits);
  }
  return slots;
}

}  // namespace wakeline::tracks
