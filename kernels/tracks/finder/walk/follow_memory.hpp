#pragma once

#include "kernels/tracks/finder/search/team_work.hpp"
#include "kernels/tracks/finder/walk/branch.hpp"

/// What a team keeps of the passes that it is making.
namespace wakeline::tracks {

/// A team has a thread for each branch of its passes.
inline constexpr int max_team_passes = warp_threads / max_branches;
inline constexpr int team_passes = Team::size > max_branches ? Team::size / max_branches : 1;
inline constexpr int team_branches = team_passes * max_branches;

/// Branches count through all of a team's places.
WAKELINE_HOST_DEVICE int place_of(int branch) { return static_cast<int>(static_cast<unsigned>(branch) / max_branches); }

/// A pass notes the hit that each branch takes at each step, as [step][branch].
inline constexpr int hits_per_pass = max_path_hits * max_branches;
inline constexpr int hits_per_team = max_team_passes * hits_per_pass;

/// Which of its pass's branches a branch has been at each step, in two bits each.
struct alignas(16) Lineage {
  static_assert(max_branches == 4 && max_path_hits == 64);

  std::uint64_t early = 0;
  std::uint64_t late = 0;

  WAKELINE_HOST_DEVICE void add(int step, int branch) {
    const std::uint64_t bits = static_cast<std::uint64_t>(branch) << 2 * (step & 31);
    early |= step < 32 ? bits : 0;
    late |= step < 32 ? 0 : bits;
  }
  /// The index of a step's hit among the pass's.
  WAKELINE_HOST_DEVICE int hit_at(int step) const {
    return step * max_branches + static_cast<int>((step < 32 ? early : late) >> 2 * (step & 31) & 3);
  }
};

/// A pass in one of a team's places.
struct OpenPass {
  TableLocation table;
  int slot;  ///< It is `no_slot` if the place is free.
  int seed;
  float best_score;
  float score_to_beat;
  std::int16_t best_size;
  std::int16_t best_branch;  ///< It is −1 unless the last step made the best branch.
  bool ends_early;
  /// A pass looks to the far horizon while it finds no hit that adds to its score.
  bool looks_far;
  bool takes_step;
  Lineage best_lineage;
  /// The options that the next step takes, the best first, as ranks. A rank of 0 stands for none.
  std::array<std::uint32_t, max_branches> chosen;
};

/// A branch's corridor, and the part of the team's list of tubes that is to be tested against it.
struct alignas(16) CorridorScan {
  Corridor corridor;
  int end;         ///< The index in that list after its last tube.
  int list_shift;  ///< Adding this to an index in that list gives one in the lists of neighbours.
  std::int16_t branch;
  bool looks_far;
};

struct FollowMemory {
  /// The tubes on the corridors of a pass's branches are mostly under 20. One pass alone looks into no more than this.
  static constexpr int max_sightings = 192;

  struct SightedTube {
    std::uint16_t tube;
    std::uint8_t branch;
  };
  /// A branch's sightings lie side by side.
  struct SightingRange {
    std::uint8_t first;
    std::uint8_t end;
  };

  std::array<OpenPass, team_passes> passes;
  std::array<Branch, team_branches> branches;  ///< They are [pass][branch], and one with a size of 0 has ended.
  std::array<Lineage, team_branches> lineages;
  std::array<SightingRange, team_branches> ranges;
  std::array<SightedTube, max_sightings> tubes;
  /// The corridors are needed only until their tubes have been listed.
  union Outlook {
    WAKELINE_HOST_DEVICE Outlook() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
    std::array<CorridorScan, team_branches> scans;
    std::array<Sighting, max_sightings> sightings;
  } outlook;
  /// The sightings whose tubes have hits come first, and the others from the end.
  std::array<std::uint8_t, max_sightings> order;
  std::array<std::uint8_t, max_sightings> promising;  ///< The sightings that have an option.

  /// What a branch pays for the silent tubes before a distance.
  WAKELINE_HOST_DEVICE float silence_before(int branch, float along_cm) const {
    float cost = 0;
    const auto [first, end] = ranges[branch];
    WAKELINE_ROLLED
    for (int i = first; i < end; ++i) {
      const Sighting& sighting = outlook.sightings[i];
      cost += sighting.along_cm < along_cm ? sighting.silence : 0;
    }
    return cost;
  }
};

}  // namespace wakeline::tracks
