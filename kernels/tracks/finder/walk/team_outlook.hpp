#pragma once

#include "kernels/tracks/finder/walk/follow_memory.hpp"

namespace wakeline::tracks {

/// Finds what lies ahead of all the branches of a team's passes, and leaves it as the team's sightings.
class TeamOutlook {
 public:
  WAKELINE_HOST_DEVICE TeamOutlook(const FinderView& view, FollowMemory& memory, const WalkEffort& effort)
      : view_(view),
        memory_(memory),
        effort_(effort),
        places_(effort.branches),
        with_hits_(look_into_tubes(list_tubes())) {}

  /// The passes in so many first places have looked ahead. The others must try again.
  WAKELINE_HOST_DEVICE int served_places() const { return served_places_; }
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
      const bool looks_far = branch.size > 0 && memory_.passes[places_.of(index)].looks_far;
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

  /// Tests so many tubes of the scans against their corridors, lists those that pass, and returns their number.
  WAKELINE_HOST_DEVICE int scan_tubes(int total) {
    // A thread loads so many wires before it tests the first, so that it waits for them all at once.
    constexpr int batch = Team::size > 1 ? 4 : 1;
    const float cut = effort_.is_quick ? view_.settings.cuts.quick_horizon_cut : 0;
    const float near_cm = (view_.layout.near_horizon() - cut) * view_.pitch_cm();
    const float far_cm = view_.layout.horizon() * view_.pitch_cm();
    int scan = 0;
    int count = 0;
    WAKELINE_ROLLED
    for (int start = 0; start < total && count < FollowMemory::max_sightings; start += batch * Team::size) {
      std::array<int, batch> scans;
      std::array<std::uint16_t, batch> tubes;
      std::array<WireLine, batch> wires;
      for (int k = 0; k < batch; ++k) {
        const int i = std::min(start + k * Team::size + Team::lane(), total - 1);
        while (i >= memory_.outlook.scans[scan].end) ++scan;
        scans[k] = scan;
        tubes[k] = view_.neighbours.tubes[i + memory_.outlook.scans[scan].list_shift];
      }
      for (int k = 0; k < batch; ++k) wires[k] = view_.wire_lines[tubes[k]];
      for (int k = 0; k < batch; ++k) {
        const CorridorScan own = memory_.outlook.scans[scans[k]];
        const bool is_held = own.corridor.holds(wires[k], view_.pitch_cm(), own.looks_far ? far_cm : near_cm);
        const bool passes = is_held && start + k * Team::size + Team::lane() < total;
        const std::uint32_t votes = Team::ballot(passes);
        const int position = count + Team::popcount(votes & ((1U << Team::lane()) - 1));
        if (passes && position < FollowMemory::max_sightings)
          memory_.tubes[position] = {tubes[k], static_cast<std::uint8_t>(own.branch)};
        count += Team::popcount(votes);
      }
    }
    Team::sync();
    return count < FollowMemory::max_sightings ? count : FollowMemory::max_sightings;
  }

  /// Lists the tubes on the branches' corridors, and returns their number. Passes whose tubes do not all fit sit this
  /// step out, except for the first.
  WAKELINE_HOST_DEVICE int list_tubes() {
    const int count = scan_tubes(plan_scans());
    served_places_ = places_.count();
    if (count < FollowMemory::max_sightings) return count;
    const int last = places_.of(memory_.tubes[count - 1].branch);
    served_places_ = last == places_.of(memory_.tubes[0].branch) ? last + 1 : last;
    return Team::count(0, count, [&](int i) { return places_.of(memory_.tubes[i].branch) < served_places_; });
  }

  /// Puts the sightings in `order`, and returns how many may have hits.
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
        has_hits = TubeTable(view_, memory_.passes[places_.of(index)].table).may_have_hits(tube);
      }
      const std::uint32_t votes = Team::ballot(has_hits);
      const int before = with_hits + Team::popcount(votes & ((1U << Team::lane()) - 1));
      if (i < count) memory_.order[has_hits ? before : count - 1 - (i - before)] = static_cast<std::uint8_t>(i);
      with_hits += Team::popcount(votes);
    }
    Team::sync();
    return with_hits;
  }

  /// Returns how many may have hits.
  WAKELINE_HOST_DEVICE int look_into_tubes(int count) {
    const int with_hits = sort_sightings(count);
    Team::each(0, count, [&](int position) WAKELINE_INLINED {
      const int i = memory_.order[position];
      const auto [tube, index] = memory_.tubes[i];
      const Branch& branch = memory_.branches[index];
      const OpenPass& pass = memory_.passes[places_.of(index)];
      memory_.outlook.sightings[i] =
          branch.recent.has(tube) ? Sighting{0, 0}
                                  : look_into({view_, pass.table}, branch.state, tube, pass.seed, position < with_hits);
    });
    return with_hits;
  }

  const FinderView& view_;
  FollowMemory& memory_;
  const WalkEffort& effort_;
  Places places_;
  int served_places_ = 0;
  int with_hits_;
};

}  // namespace wakeline::tracks
