#pragma once

#include "kernels/tracks/finder/search/team_work.hpp"
#include "kernels/tracks/finder/walk/branch.hpp"

/// What a team keeps of the passes that it is making.
namespace wakeline::tracks {

/// A team has a thread for each branch of its passes.
inline constexpr int max_team_passes = warp_threads / max_branches;
inline constexpr int team_passes = Team::size > max_branches ? Team::size / max_branches : 1;
inline constexpr int team_branches = team_passes * max_branches;

/// A hit in the tree of all that a pass's branches have taken.
struct alignas(8) PathNode {
  static constexpr std::int16_t none = -1;

  PathHit hit;
  std::int16_t parent;
};
inline constexpr int nodes_per_pass = max_branches * max_path_hits;
inline constexpr int nodes_per_team = max_team_passes * nodes_per_pass;

/// A pass in one of a team's places.
struct OpenPass {
  TableLocation table;
  int slot;  ///< It is `no_slot` if the place is free.
  int seed;
  float best_score;
  std::int16_t best_node;
  std::int16_t best_size;
  /// What the best branch would pay to pass all the tubes ahead of it.
  float silence_ahead;
  /// The options that the next step takes, the best first, as ranks. A rank of 0 stands for none.
  std::array<std::uint32_t, max_branches> chosen;
};

/// A branch's corridor, and the part of the team's list of tubes that is to be tested against it.
struct alignas(16) CorridorScan {
  Corridor corridor;
  int end;        ///< The index in that list after its last tube.
  int list_shift; ///< Adding this to an index in that list gives one in the lists of neighbours.
  int branch;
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
  std::array<SightingRange, team_branches> ranges;
  std::array<SightedTube, max_sightings> tubes;
  /// The corridors are needed only until their tubes have been listed.
  union Outlook {
    WAKELINE_HOST_DEVICE Outlook() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
    std::array<CorridorScan, team_branches> scans;
    std::array<Sighting, max_sightings> sightings;
  } outlook;
  std::array<std::uint8_t, max_sightings> promising;  ///< The sightings that have an option.
};

}  // namespace wakeline::tracks
