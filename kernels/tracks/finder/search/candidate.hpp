#pragma once

#include <cstdint>

#include "kernels/tracks/fit/track_state.hpp"

namespace wakeline::tracks {

/// A hit's owner is `unowned`, or the code that `owner_code` makes of a slot and the hit's side.
inline constexpr std::int32_t unowned = -1;
WAKELINE_HOST_DEVICE std::int32_t owner_code(int slot, int side) { return 4 * slot + side + 1; }
WAKELINE_HOST_DEVICE int slot_of(std::int32_t owner) { return owner >> 2; }
WAKELINE_HOST_DEVICE int side_of(std::int32_t owner) { return (owner & 3) - 1; }
inline constexpr int no_slot = -1;

/// Later auctions outbid earlier ones, so the bids are never cleared. Among equal scores the later slot wins.
WAKELINE_HOST_DEVICE std::uint64_t bid_of(int auction, float score, int slot) {
  constexpr float steps_per_unit = 1024;
  const auto steps = static_cast<std::uint64_t>(within(score * steps_per_unit + (1 << 22), 0, 1 << 23));
  return static_cast<std::uint64_t>(auction) << 56 | steps << 32 | static_cast<std::uint32_t>(slot);
}
WAKELINE_HOST_DEVICE int auction_of(std::uint64_t bid) { return static_cast<int>(bid >> 56); }
WAKELINE_HOST_DEVICE int bidder_of(std::uint64_t bid) { return static_cast<int>(bid & 0xFFFFFFFF); }

/// A hit on a candidate's path.
struct alignas(4) PathHit {
  static constexpr float score_unit = 0.125F;

  std::int16_t offset;  ///< The hit's index, less that of the candidate's seed.
  std::int8_t side;
  std::int8_t gain;  ///< What it added to the score, in `score_unit`.

  /// The same hit, passed on its other side.
  WAKELINE_HOST_DEVICE PathHit mirrored() const { return {offset, static_cast<std::int8_t>(-side), gain}; }
};

/// A longer passage becomes several candidates, which are joined.
inline constexpr int max_path_hits = 64;
struct alignas(16) Path {
  std::array<PathHit, max_path_hits> hits;
};

enum class Standing : std::uint8_t {
  vacant,    ///< The slot is free.
  elected,   ///< Its seed is about to be walked.
  pending,   ///< It has a path, and may yet win its hits.
  bidding,   ///< It has bid for them in this auction.
  accepted,  ///< It owns those that were free.
};

/// Hits that fit one helix. A track is one candidate, or several that have been joined.
struct Candidate {
  std::int32_t slice;
  std::int32_t seed;     ///< The index of a hit, from which its path's offsets count.
  std::int32_t time_ns;  ///< The seed's time, from which the state's t0 counts.
  std::int32_t size;     ///< The number of hits on its path.
  /// The state is at the path's last hit, heading on. After the fit that is the first hit that the particle made.
  TrackState state;
  float length_cm;
  float score;
  float vertex_score;  ///< What it gains by pointing at the beam.
  float precedence;    ///< Of a track's candidates, the one with the highest is the first that the particle passed.

  /// The bid, by its precedence, of a slot of the same track that comes before it, or else its own.
  std::uint64_t leader_rank;
  std::int32_t continuation;  ///< The slot that fits best as more of the same passage.
  std::int32_t hits;          ///< The number of all its track's hits, if it leads one.
  std::int32_t track;         ///< That track's index among the results.
  std::int32_t first_hit;     ///< The index of its first TrackHit.
  std::int32_t listed_hits;

  float chi2;
  float inner_fraction;  ///< How much of the matter before the straws lies between the beam and the state.
  std::int16_t fitted_hits;
  std::int16_t stereo_hits;
  std::int16_t points;
  std::uint16_t first_tube;
  bool rough;
  bool is_whole;    ///< It runs from where it enters the tubes to where it leaves them.
  bool is_cluster;  ///< Its hits touch each other, and follow no helix.
  bool is_curler;   ///< It is a cluster whose tubes have fired again and again.
  bool looper;
  bool crosses_barrel;  ///< Its track is stiff, and passes the beam between its first hit and its last.

  WAKELINE_HOST_DEVICE int leader() const { return bidder_of(leader_rank); }
};

}  // namespace wakeline::tracks
