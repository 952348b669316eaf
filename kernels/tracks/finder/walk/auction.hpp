#pragma once

#include "common/compute/atomics.hpp"
#include "kernels/tracks/finder/search/passage.hpp"

/// The choice among candidates. Each bids its score for all its free hits, and one that has the highest bid on all of
/// them is accepted. Repeated, that chooses as a search would that takes the best first, whatever the threads' order.
namespace wakeline::tracks {

struct BidStep {
  FinderView view;
  int auction;
  float min_score;
  float min_score_per_hit;
  bool must_be_whole;

  /// Most tracks share their event with another. This is the gain from agreeing with the time of a sure one.
  WAKELINE_HOST_DEVICE float coincidence_score(const Candidate& candidate) const {
    constexpr float lone_fraction = 0.2F;
    constexpr float flight_variance_ns2 = 5;
    float density = 0;
    float others = 0;
    const auto is_sure_and_near = [&](int slot) WAKELINE_INLINED {
      const Candidate& other = view.candidates[slot];
      return other.score >= view.settings.cuts.sure_score &&
             std::fabs(t0_difference_ns(candidate, other)) <= view.drift_ns();
    };
    view.each_accepted_near(candidate.slice, is_sure_and_near, [&](int slot) WAKELINE_INLINED {
      const Candidate& other = view.candidates[slot];
      const float apart_ns = t0_difference_ns(candidate, other);
      const float variance = candidate.state.covariance.variance(parameter::t0) +
                             other.state.covariance.variance(parameter::t0) + flight_variance_ns2;
      density += std::exp(log_normal(apart_ns, variance));
      others += 1;
    });
    return others == 0 ? 0 : std::log(lone_fraction + (1 - lone_fraction) * density / others * 2 * view.drift_ns());
  }

  WAKELINE_HOST_DEVICE int distinct_free_tubes(const Candidate& candidate, const Path& path) const {
    int count = 0;
    for (int i = 0; i < candidate.size && count < view.settings.min_tubes; ++i) {
      const int hit = candidate.seed + path.hits[i].offset;
      bool is_new = view.is_free(hit);
      for (int j = 0; j < i && is_new; ++j) {
        const int other = candidate.seed + path.hits[j].offset;
        is_new = !view.is_free(other) || view.hits[other].tube != view.hits[hit].tube;
      }
      count += is_new ? 1 : 0;
    }
    return count;
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    if (view.standings[slot] != Standing::pending) return;
    Candidate& candidate = view.candidates[slot];
    const Path& path = view.paths[slot];
    const FinderCuts& cuts = view.settings.cuts;
    if (distinct_free_tubes(candidate, path) < view.settings.min_tubes) {
      view.standings[slot] = Standing::vacant;
      return;
    }
    float score = candidate.vertex_score;
    for (int i = 0; i < candidate.size; ++i) {
      const float gain = static_cast<float>(path.hits[i].gain) * PathHit::score_unit;
      score += view.is_free(candidate.seed + path.hits[i].offset) ? gain : smaller(gain, 0) - cuts.lost_hit_cost;
    }
    if (view.is_stream() && min_score < cuts.sure_score && score < cuts.sure_score)
      score += coincidence_score(candidate);
    candidate.score = score;
    if (!(score > min_score && score > min_score_per_hit * static_cast<float>(candidate.size))) return;
    if (must_be_whole && !candidate.is_whole) return;
    view.standings[slot] = Standing::bidding;
    for (int i = 0; i < candidate.size; ++i) {
      const int hit = candidate.seed + path.hits[i].offset;
      if (view.is_free(hit)) atomic::max(view.bids[hit], bid_of(auction, score, slot));
    }
  }
};

struct AwardStep {
  FinderView view;
  int auction;

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    if (view.standings[slot] != Standing::bidding) return;
    const Candidate& candidate = view.candidates[slot];
    const Path& path = view.paths[slot];
    // Other threads are changing the owners. A hit was free if it has a bid of this auction.
    bool has_won = true;
    for (int i = 0; i < candidate.size && has_won; ++i) {
      const std::uint64_t bid = view.bids[candidate.seed + path.hits[i].offset];
      has_won = auction_of(bid) != auction || bidder_of(bid) == slot;
    }
    view.standings[slot] = has_won ? Standing::accepted : Standing::pending;
    for (int i = 0; i < candidate.size && has_won; ++i) {
      const int hit = candidate.seed + path.hits[i].offset;
      if (auction_of(view.bids[hit]) == auction) view.owners[hit] = owner_code(slot, 0);
    }
  }
};

}  // namespace wakeline::tracks
