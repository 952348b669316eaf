#pragma once

#include "kernels/tracks/finder/search/team_work.hpp"
#include "kernels/tracks/finder/walk/branch.hpp"

/// What a team keeps of the passes that it is making.
namespace wakeline::tracks {

/// A team has a thread for each branch of its passes.
inline constexpr int team_branches = Team::size > max_branches ? Team::size : max_branches;
inline constexpr int max_team_passes = Team::size > max_branches ? Team::size / 2 : 1;

/// A team has a place for each of its passes, and its branches count through all of them.
class Places {
 public:
  WAKELINE_HOST_DEVICE explicit Places(int branches) : bits_(branches > 2 ? 2 : 1) {}

  WAKELINE_HOST_DEVICE int count() const { return max_team_passes > 1 ? team_branches >> bits_ : 1; }
  WAKELINE_HOST_DEVICE int branches() const { return 1 << bits_; }
  WAKELINE_HOST_DEVICE int of(int branch) const { return max_team_passes > 1 ? branch >> bits_ : 0; }
  WAKELINE_HOST_DEVICE int first_branch(int place) const { return place << bits_; }

 private:
  int bits_;
};

/// A team notes the hit that each branch takes at each step, as [step][branch].
inline constexpr int hits_per_team = max_path_hits * warp_threads;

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
  WAKELINE_HOST_DEVICE int branch_at(int step) const {
    return static_cast<int>((step < 32 ? early : late) >> 2 * (step & 31) & 3);
  }
};

/// A pass in one of a team's places.
struct OpenPass {
  TableLocation table;
  int slot;  ///< It is `no_slot` if the place is free.
  int seed;
  float best_score;
  std::int16_t given_hits;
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

/// The hits that the branches of a team have taken.
struct TakenHits {
  WalkPass* passes;
  PathHit* noted;

  /// A lineage whose first branch is 1 starts from the mirror image.
  WAKELINE_HOST_DEVICE PathHit at(const OpenPass& pass, int first_branch, const Lineage& lineage, int step) const {
    if (step >= pass.given_hits) return noted[step * team_branches + first_branch + lineage.branch_at(step)];
    const PathHit given = passes[pass.slot].path.hits[step];
    return lineage.branch_at(0) == 0 ? given : given.mirrored();
  }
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

  std::array<OpenPass, max_team_passes> passes;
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
  /// The sightings whose tubes may have hits come first, and the others from the end.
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
