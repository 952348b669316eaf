#pragma once

#include "kernels/tracks/finder/search/finder_view.hpp"
#include "kernels/tracks/finder/search/team_work.hpp"

/// Gives each track its place among the results, and lists its hits.
namespace wakeline::tracks {

/// Numbers a slice's tracks and their hits, and gives up those with too few tubes.
struct NumberStep {
  FinderView view;

  WAKELINE_HOST_DEVICE void operator()(int slice) const {
    SliceCounts& counts = view.slice_counts[slice];
    const int first_slot = view.ranges[slice].first_slot;
    for (int slot = first_slot; slot < first_slot + counts.slots; ++slot) {
      if (view.standings[slot] != Standing::accepted) continue;
      Candidate& candidate = view.candidates[slot];
      if (candidate.hits - candidate.points < view.settings.min_tubes) candidate.hits = 0;
      if (candidate.hits == 0) continue;
      candidate.track = static_cast<std::int32_t>(counts.tracks++);
      candidate.first_hit = static_cast<std::int32_t>(counts.track_hits);
      candidate.listed_hits = 0;
      counts.track_hits += candidate.hits;
    }
  }
};

/// Turns the slices' counts into the offsets at which their results start. `total` is in the host's memory.
struct OffsetStep {
  SliceCounts* slice_counts;
  int count;
  SliceCounts* total;

  WAKELINE_HOST_DEVICE void operator()(int /*index*/) const {
    SliceCounts sum{};
    for (int first = 0; first < count; first += Team::size) {
      const int i = first + Team::lane();
      const SliceCounts own = i < count ? slice_counts[i] : SliceCounts{};
      const SliceCounts start{own.slots, sum.tracks + Team::exclusive_scan(static_cast<int>(own.tracks)),
                              sum.track_hits + Team::exclusive_scan(static_cast<int>(own.track_hits))};
      if (i < count) slice_counts[i] = start;
      sum = Team::shuffle(Team::size - 1, SliceCounts{0, start.tracks + own.tracks, start.track_hits + own.track_hits});
    }
    Team::store(*total, sum);
  }
};

struct ListHitsStep {
  FinderView view;
  TrackHit* track_hits;
  Residual* residuals;

  WAKELINE_HOST_DEVICE void operator()(int slice) const {
    const SliceRange range = view.ranges[slice];
    const SliceCounts before = view.slice_counts[slice];
    WAKELINE_ROLLED
    for (int start = range.first; start < range.end; start += Team::size) {
      const int hit = start + Team::lane();
      const std::int32_t owner = hit < range.end ? view.owners[hit] : unowned;
      const int slot = slot_of(owner);
      const bool is_own = slot >= range.first_slot && slot < range.first_slot + before.slots &&
                          view.standings[slot] == Standing::accepted && view.candidates[slot].hits > 0;
      const std::uint32_t peers = threads_with(is_own ? slot : no_slot);
      const int position =
          is_own ? view.candidates[slot].listed_hits + Team::popcount(peers & ((1U << Team::lane()) - 1)) : 0;
      Team::sync();
      if (is_own && position < view.candidates[slot].hits) {
        Candidate& candidate = view.candidates[slot];
        const std::uint32_t index = before.track_hits + candidate.first_hit + position;
        track_hits[index] = {view.sources[hit] << 2 | (owner & 3)};
        if (residuals != nullptr) residuals[index] = view.residuals[hit];
        if (lowest_bit(peers) == Team::lane()) candidate.listed_hits = position + Team::popcount(peers);
      }
      Team::sync();
    }
  }
};

}  // namespace wakeline::tracks
