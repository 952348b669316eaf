#pragma once

#include "kernels/tracks/finder/results/track_fit.hpp"
#include "kernels/tracks/finder/search/wire_row.hpp"

namespace wakeline::tracks {

/// Fits each candidate that leads a track. With `judges` it also drops those that noise could have made.
template <bool judges>
struct FitStep {
  /// A stiff track that nears the beam for so many pitches, and then leaves it for as many, is a cosmic ray.
  static constexpr float min_approach = 4;
  /// A looper's curvature is known to about this fraction at either end, so a smaller change tells no direction.
  static constexpr float min_growth = 0.01F;

  FinderView view;

  /// A cosmic ray comes from above. Where its shape leaves the direction of a looper open, its loss of energy tells.
  WAKELINE_HOST_DEVICE bool flew_against(const TrackFit& fit, Candidate& candidate) const {
    const Circle middle = fit.state().circle.advanced(-0.5F * fit.length_cm());
    const float approach_cm = 0.5F * fit.length_cm() - std::fabs(middle.along(view.settings.beam.position));
    if (is_stiff(view, fit.state()) && approach_cm > min_approach * view.pitch_cm()) candidate.crosses_barrel = true;
    if (candidate.crosses_barrel) return middle.tangent.y > 0;
    const Flight flight = flight_of(view, fit.state(), fit.length_cm());
    if (!flight.is_open || candidate.rough) return flight.is_against_path;
    return fit.curvature_growth() < (flight.is_against_path ? 1.F : -1.F) * min_growth;
  }

  /// Where all of a track's axial wires lie in one row, and the beam does not decide between the track and its mirror
  /// image, the result is their mean, with errors that cover both.
  WAKELINE_HOST_DEVICE void allow_for_a_mirror_image(int slot) const {
    // Fewer stereo hits than this fit either, with some z and dip.
    constexpr int min_deciding_hits = 4;
    constexpr float min_deciding_score = 1.5F;
    Candidate& candidate = view.candidates[slot];
    if (candidate.rough || candidate.stereo_hits >= min_deciding_hits || candidate.fitted_hits > candidate.size) return;
    int axial = 0;
    WireRow row{};
    for (int i = 0; i < candidate.size; ++i) {
      const int index = candidate.seed + view.paths[slot].hits[i].offset;
      const Hit hit = view.hits[index];
      if (hit.kind != HitKind::axial || slot_of(view.owners[index]) != slot) continue;
      if (axial > 1 && !row.has(hit.position, view.settings.resolution_cm)) return;
      row = axial++ == 0 ? WireRow{hit.position} : WireRow::through(row.point, hit.position);
    }
    if (axial < 2) return;
    const TrackState image = mirrored(candidate.state, row.reflected(candidate.state.circle));
    const float lead = vertex_score(view, candidate.state) - vertex_score(view, image);
    if (lead < min_deciding_score) candidate.state.mix_with(image, 1 / (1 + std::exp(lead)));
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    Candidate& candidate = view.candidates[slot];
    if (view.standings[slot] != Standing::accepted || candidate.leader() != slot) return;
    const TubeTable table(view, candidate.slice, candidate.time_ns);
    TrackFit fit(table, slot);
    using Sweep = TrackFit::Sweep;
    bool is_track = fit.size() > 0;
    WAKELINE_ROLLED
    for (Sweep kind = judges ? Sweep::judging : Sweep::first; is_track;) {
      fit.template sweep<judges>(kind);
      if (kind == Sweep::last) break;
      if (kind == Sweep::judging) {
        candidate.vertex_score = vertex_score(view, fit.state());
        is_track = fit.score() + candidate.vertex_score > view.settings.cuts.min_track_score;
        // One wrong stereo hit can lead the filter astray, while z is still open.
        if (!is_track && fit.drop_stereo_hits()) {
          is_track = true;
          continue;
        }
      }
      kind = kind != Sweep::outward && flew_against(fit, candidate) ? Sweep::outward : Sweep::last;
    }
    if (is_track && !candidate.rough && candidate.vertex_score < 0 && view.settings.field_tesla != 0)
      fit.allow_for_a_proton();
    is_track = is_track && fit.store(candidate);
    if (is_track) allow_for_a_mirror_image(slot);
    if (!is_track) view.standings[slot] = Standing::vacant;
    candidate.looper = candidate.looper || candidate.length_cm > pi * candidate.state.circle.radius_cm();
  }
};

}  // namespace wakeline::tracks
