#pragma once

#include "kernels/tracks/finder/walk/follow_memory.hpp"

namespace wakeline::tracks {

/// Finds what lies ahead of all the branches of a team's passes, and leaves it as the team's sightings.
class TeamOutlook {
 public:
  WAKELINE_HOST_DEVICE TeamOutlook(const FinderView& view, FollowMemory& memory)
      : view_(view), memory_(memory), with_hits_(look_into_tubes(list_tubes())) {}

  /// The passes in so many first places have looked ahead. The others must try again.
  WAKELINE_HOST_DEVICE int places() const { return places_; }
  /// So many sightings, the first in `order`, may have options.
  WAKELINE_HOST_DEVICE int with_hits() const { return with_hits_; }

 private:
  /// Lays the branches' lists of neighbours end to end, and returns their total length.
  WAKELINE_HOST_DEVICE int plan_scans() {
    int total = 0;
    int scans = 0;
    for (int index = Team::lane(); index < team_branches; index += Team::size) {
      const Branch& branch = memory_.branches[index];
      memory_.ranges[index] = {};
      TubeList tubes{};
      const bool looks_far = branch.size > 0 && memory_.passes[place_of(index)].looks_far;
      if (branch.size > 0)
        tubes = view_.neighbours.ahead(branch.recent.tubes[0], branch.state.circle.tangent, looks_far);
      const int start = total + Team::exclusive_scan(tubes.size());
      const std::uint32_t votes = Team::ballot(tubes.size() > 0);
      if (tubes.size() > 0) {
        memory_.outlook.scans[scans + Team::popcount(votes & ((1U << Team::lane()) - 1))] = {
            Corridor::ahead_of(view_, branch.state), start + tubes.size(),
            static_cast<int>(tubes.first - view_.neighbours.tubes) - start, static_cast<std::int16_t>(index),
            looks_far};
      }
      scans += Team::popcount(votes);
      total = Team::shuffle(Team::size - 1, start + tubes.size());
    }
    Team::sync();
    return total;
  }

  /// Lists the tubes on the branches' corridors, and returns their number. Passes whose tubes do not all fit sit this
  /// step out, except for the first.
  WAKELINE_HOST_DEVICE int list_tubes() {
    const float near_cm = view_.layout.near_horizon() * view_.pitch_cm();
    const float far_cm = view_.layout.horizon() * view_.pitch_cm();
    const CorridorScan* scan = memory_.outlook.scans.data();
    std::uint16_t tube = 0;
    const int count = Team::select(
        0, plan_scans(), FollowMemory::max_sightings,
        [&](int i) WAKELINE_INLINED {
          while (i >= scan->end) ++scan;
          const CorridorScan own = *scan;
          tube = view_.neighbours.tubes[i + own.list_shift];
          return own.corridor.holds(view_.wire_lines[tube], view_.pitch_cm(), own.looks_far ? far_cm : near_cm);
        },
        [&](int /*i*/, int position) { memory_.tubes[position] = {tube, static_cast<std::uint8_t>(scan->branch)}; });
    places_ = team_passes;
    if (count < FollowMemory::max_sightings) return count;
    const int last = place_of(memory_.tubes[count - 1].branch);
    places_ = last == place_of(memory_.tubes[0].branch) ? last + 1 : last;
    return Team::count(0, count, [&](int i) { return place_of(memory_.tubes[i].branch) < places_; });
  }

  /// Puts the sightings in `order`, and returns how many have hits.
  WAKELINE_HOST_DEVICE int sort_sightings(int count) {
    int with_hits = 0;
    WAKELINE_ROLLED
    for (int start = 0; start < count; start += Team::size) {
      const int i = start + Team::lane();
      bool has_hits = false;
      if (i < count) {
        const auto [tube, index] = memory_.tubes[i];
        if (i == 0 || memory_.tubes[i - 1].branch != index) memory_.ranges[index].first = static_cast<std::uint8_t>(i);
        if (i + 1 == count || memory_.tubes[i + 1].branch != index)
          memory_.ranges[index].end = static_cast<std::uint8_t>(i + 1);
        has_hits = TubeTable(view_, memory_.passes[place_of(index)].table).has_hits(tube);
      }
      const std::uint32_t votes = Team::ballot(has_hits);
      const int before = with_hits + Team::popcount(votes & ((1U << Team::lane()) - 1));
      if (i < count) memory_.order[has_hits ? before : count - 1 - (i - before)] = static_cast<std::uint8_t>(i);
      with_hits += Team::popcount(votes);
    }
    Team::sync();
    return with_hits;
  }

  /// Returns how many have hits.
  WAKELINE_HOST_DEVICE int look_into_tubes(int count) {
    const int with_hits = sort_sightings(count);
    Team::each(0, count, [&](int position) WAKELINE_INLINED {
      const int i = memory_.order[position];
      const auto [tube, index] = memory_.tubes[i];
      const Branch& branch = memory_.branches[index];
      const OpenPass& pass = memory_.passes[place_of(index)];
      memory_.outlook.sightings[i] =
          branch.recent.has(tube) ? Sighting{0, 0}
                                  : look_into({view_, pass.table}, branch.state, tube, pass.seed, position < with_hits);
    });
    return with_hits;
  }

  const FinderView& view_;
  FollowMemory& memory_;
  int places_ = 0;
  int with_hits_;
};

}  // namespace wakeline::tracks
