#pragma once

#include "kernels/tracks/finder/search/slot_list.hpp"
#include "kernels/tracks/finder/walk/seed.hpp"

namespace wakeline::tracks {

/// Chooses the seeds of a wave, and gives each a slot. A seed waits while a better one may lie on the same track, so
/// that most tracks are walked once.
struct ElectionStep {
  /// Two seeds may be on one circle if they make opposite angles with the chord between them, within this sine.
  static constexpr float max_asymmetry = 0.3F;
  /// Their times may then differ by this fraction of the drift time, or by the second if a seed has no time.
  static constexpr float timed_tolerance = 0.08F;
  static constexpr float untimed_tolerance = 0.4F;

  FinderView view;
  const Seed* seeds;
  const std::uint32_t* tries;
  std::int32_t* ready_hits;  ///< It has room for the hits of both rounds.
  SlotList elected;
  float reach_cm;  ///< A seed waits for no other that is further away.

  WAKELINE_HOST_DEVICE bool is_ready(int hit) const {
    const Seed& seed = seeds[hit];
    return seed.score > Seed::none && tries[hit] < view.settings.cuts.max_tries && view.is_free(hit) &&
           view.is_free(hit + seed.ends[0]) && view.is_free(hit + seed.ends[1]);
  }

  /// Whether the other hit has a better seed, which may lie on the same track.
  WAKELINE_HOST_DEVICE bool yields_to(int index, const Hit& hit, const Seed& seed, int other_index) const {
    const Hit other_hit = view.hits[other_index];
    const Vec2 chord = other_hit.position - hit.position;
    if (!(norm(chord) < square(reach_cm))) return false;
    const Seed& other = seeds[other_index];
    if (other.score < seed.score || (other.score == seed.score && other_index >= index)) return false;
    const float apart_ns = static_cast<float>(other_hit.time - hit.time) + other.t0_ns - seed.t0_ns;
    const float tolerance = seed.is_timed && other.is_timed ? timed_tolerance : untimed_tolerance;
    if (view.is_stream() && std::fabs(apart_ns) > tolerance * view.drift_ns()) return false;
    // The chord between two near wires says little of the track's direction.
    const float asymmetry = out_of(into(chord, seed.tangent), into(chord, other.tangent)).y;
    return std::fabs(asymmetry) <= max_asymmetry * norm(chord) + view.pitch_cm() * length(chord);
  }

  /// The team asks the seeds nearest in time first, as those of the same track are among them.
  WAKELINE_HOST_DEVICE bool must_wait(int position, const std::int32_t* ready, int count) const {
    const int index = ready[position];
    const Seed seed = seeds[index];
    const Hit hit = view.hits[index];
    WAKELINE_ROLLED
    for (int asked = 0; asked < count; asked += Team::size) {
      const int turn = asked + Team::lane();
      const int other = position + (turn % 2 == 0 ? turn / 2 + 1 : -(turn / 2 + 1));
      const int wrapped = other < 0 ? other + count : (other >= count ? other - count : other);
      if (Team::any(turn < count && yields_to(index, hit, seed, ready[wrapped]))) return true;
    }
    return false;
  }

  WAKELINE_HOST_DEVICE void operator()(int slice) const {
    const SliceRange range = view.ranges[slice];
    std::int32_t* const ready = ready_hits + static_cast<std::size_t>(range.round) * view.hit_count + range.first;
    const int count = Team::select(
        range.first, range.end, range.end - range.first, [&](int hit) { return is_ready(hit); },
        [&](int hit, int position) { ready[position] = hit; });

    // The elected seeds go to the vacant slots, both in their order.
    int slot = range.first_slot;
    const int end_slot = range.first_slot + range.slots;
    WAKELINE_ROLLED
    for (int position = 0; position < count && slot < end_slot; ++position) {
      const int hit = ready[position];
      if (hit < range.own_first || hit >= range.own_end || must_wait(position, ready, count)) continue;
      while (slot < end_slot && view.standings[slot] != Standing::vacant) ++slot;
      Team::sync();
      if (slot == end_slot) break;
      if (Team::lane() == 0) {
        view.standings[slot] = Standing::elected;
        view.candidates[slot].slice = slice;
        view.candidates[slot].seed = hit;
        elected.add(slot);
      }
      ++slot;
    }
    const int used = view.slice_counts[slice].slots;
    Team::store(view.slice_counts[slice].slots, used > slot - range.first_slot ? used : slot - range.first_slot);
  }
};

}  // namespace wakeline::tracks
