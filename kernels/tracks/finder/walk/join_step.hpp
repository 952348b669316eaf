#pragma once

#include "kernels/tracks/finder/walk/relations.hpp"

namespace wakeline::tracks {

/// Finds for each accepted candidate the others of its particle, and proposes the first of them as the leader of all.
struct JoinStep {
  static constexpr int max_related = 16;

  FinderView view;

  WAKELINE_HOST_DEVICE std::uint64_t rank_of(int slot) const {
    return bid_of(0, view.candidates[slot].precedence, slot);
  }

  struct Relation {
    float chi2 = INFINITY;  ///< It is finite if the two can be fitted as one.
    bool is_passage = false;
    bool is_turn = false;
    bool spans_the_bore = false;
  };

  WAKELINE_HOST_DEVICE Relation relation_of(int slot, int other_slot) const {
    const Candidate& own = view.candidates[slot];
    const Candidate& other = view.candidates[other_slot];
    if (own.is_cluster || other.is_cluster) return {};
    // Both must come to the same answer, so both start from the same one.
    const bool is_longer = own.size > other.size || (own.size == other.size && slot < other_slot);
    const Candidate& longer = is_longer ? own : other;
    const Candidate& shorter = is_longer ? other : own;
    const Placement placement(longer, shorter);
    if (follow_each_other(view, longer, shorter, placement)) {
      // A wrong join loses two tracks, and the legs of an electron pair look much like one.
      const FinderCuts& cuts = view.settings.cuts;
      const bool is_strict = shorter.score > cuts.sure_score && !is_stiff(view, longer.state);
      const bool spans_the_bore = is_long_gap(view, placement);
      const float chi2 = continuation_chi2(view, longer, shorter, placement);
      if (chi2 < (is_strict ? cuts.max_strict_chi2 : cuts.max_continuation_chi2))
        return {.chi2 = chi2, .is_passage = true, .spans_the_bore = spans_the_bore};
      if (lies_along(view, longer, shorter, placement)) return {.is_passage = true, .spans_the_bore = spans_the_bore};
    }
    // Two primaries of like momenta share a circle too, if they leave side by side or back to back.
    return {.is_turn = are_turns(view, longer.state, shorter.state, placement) &&
                       !(is_first_turn(view, longer) && is_first_turn(view, shorter))};
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    if (view.standings[slot] != Standing::accepted) return;
    Candidate& own = view.candidates[slot];
    float lowest_chi2 = INFINITY;
    own.continuation = no_slot;
    std::array<int, max_related> related{slot};
    int count = 1;
    std::uint64_t first = rank_of(slot);
    std::uint64_t host = 0;
    const auto is_of_its_event = [&](int other_slot) WAKELINE_INLINED {
      return other_slot != slot && are_simultaneous(view, own, view.candidates[other_slot]);
    };
    view.each_accepted_near(own.slice, is_of_its_event, [&](int other_slot) WAKELINE_INLINED {
      const std::uint64_t rank = rank_of(other_slot);
      if (rank > rank_of(slot) && rank > host && clings_to(view, slot, other_slot)) host = rank;
      const Relation relation = relation_of(slot, other_slot);
      if (relation.chi2 < lowest_chi2) {
        lowest_chi2 = relation.chi2;
        own.continuation = other_slot;
      }
      if (!relation.is_passage && !relation.is_turn) return;
      own.looper = own.looper || relation.is_turn;
      own.crosses_barrel = own.crosses_barrel || relation.spans_the_bore;
      first = rank > first ? rank : first;
      if (count < max_related) related[count++] = other_slot;
    });
    // A stray goes to its host, and joins no two tracks that it touches.
    if (count == 1 && host > first) first = host;
    for (int i = 0; i < count; ++i) atomic::max(view.candidates[related[i]].leader_rank, first);
  }
};

}  // namespace wakeline::tracks
