#pragma once

#include "common/compute/atomics.hpp"
#include "kernels/tracks/finder/search/flight.hpp"

namespace wakeline::tracks {

/// Follows each fitted track on toward the beam, through the silicon points. In the first run the tracks bid for their
/// points, and in the second each takes those that it has won.
struct PointStep {
  static constexpr int auction = 255;
  static constexpr int max_points = 12;
  static constexpr float max_chi2 = 20;
  /// Points that are this near along the track, in pitches, are of one layer, and only the best is taken.
  static constexpr float layer_depth = 0.3F;

  FinderView view;
  bool takes;

  struct Step {
    int hit = -1;
    float arc_cm;
    float chi2;
    TrackState state;
  };

  WAKELINE_HOST_DEVICE bool may_take(int hit, int slot) const {
    return takes ? auction_of(view.bids[hit]) == auction && bidder_of(view.bids[hit]) == slot : view.is_free(hit);
  }

  WAKELINE_HOST_DEVICE Step step_to(TrackState state, int hit, float arc_cm, float fraction) const {
    const SpacePoint point = view.point(hit);
    traverse_inner(state, arc_cm, view.material, fraction);
    const float variance = square(view.sigma_cm(hit));
    const float across_cm = state.circle.distance({point.x_cm, point.y_cm});
    float chi2 = square(across_cm) / state.update({{1}, across_cm, variance});
    const float up_cm = point.z_cm - state.z_cm;
    chi2 += square(up_cm) / state.update({{0, 0, 0, 1}, up_cm, variance * (1 + square(state.dip))});
    return {hit, arc_cm, chi2, state};
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    Candidate& candidate = view.candidates[slot];
    if (view.standings[slot] != Standing::accepted || candidate.leader() != slot || candidate.crosses_barrel) return;
    const TubeTable table(view, candidate.slice, candidate.time_ns);
    TrackState state = candidate.state;
    const float whole_cm = state.circle.along(view.settings.beam.position);
    const float depth_cm = layer_depth * view.pitch_cm();
    const float slack_ns = view.drift_ns() / 12 + 3 * state.covariance.sigma(parameter::t0);
    WAKELINE_ROLLED
    for (int count = 0; count < max_points; ++count) {
      const float left_cm = state.circle.along(view.settings.beam.position);
      Step next{};
      table.each_in_tube(no_tube, [&](int hit, float time) WAKELINE_INLINED {
        const Vec2 position = view.hits[hit].position;
        const float arc_cm = state.circle.along(position);
        if ((view.is_stream() && std::fabs(time - state.t0_ns) > slack_ns) ||
            !(arc_cm > depth_cm && arc_cm < left_cm) ||
            std::fabs(state.circle.distance(position)) > 3 * view.pitch_cm() || !may_take(hit, slot))
          return;
        const Step step = step_to(state, hit, arc_cm, arc_cm / whole_cm);
        const bool is_better = next.hit < 0 || step.arc_cm < next.arc_cm - depth_cm ||
                               (step.arc_cm < next.arc_cm + depth_cm && step.chi2 < next.chi2);
        if (step.chi2 < max_chi2 && is_better) next = step;
      });
      if (next.hit < 0) return;
      state = next.state;
      if (!takes) {
        atomic::max(view.bids[next.hit], bid_of(auction, -next.chi2, slot));
        continue;
      }
      view.owners[next.hit] = owner_code(slot, 0);
      candidate.state = state;
      candidate.length_cm += next.arc_cm;
      candidate.chi2 += next.chi2;
      candidate.inner_fraction = larger(candidate.inner_fraction - next.arc_cm / whole_cm, 0);
      ++candidate.points;
    }
  }
};

}  // namespace wakeline::tracks
