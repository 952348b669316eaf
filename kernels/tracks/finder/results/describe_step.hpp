#pragma once

#include "kernels/tracks/finder/search/flight.hpp"
#include "kernels/tracks/finder/search/outlook.hpp"

namespace wakeline::tracks {

/// The chance that a track is a primary follows from how near it passes the collisions, against this model of the rest.
struct SecondaryModel {
  /// The half widths of Cauchy distributions of where secondaries pass the beam, across it and along it.
  static constexpr float miss_cm = 2;
  static constexpr float z_miss_cm = 20;
  /// The odds of a primary, for a track that begins where it enters the tubes, and for one that begins among them.
  static constexpr float odds = 2;
  static constexpr float late_odds = 0.03F;
  /// A track enters the tubes if it begins in so many first rows, or if the tubes just before it cost less than this,
  /// which is under half a silent one. The second kind comes out of a gap, such as that for PANDA's target pipe.
  static constexpr int first_rows = 4;
  static constexpr float max_entry_silence = 1.5F;
  /// Where the collisions' length is not known, they are taken to lie within this of their z.
  static constexpr float unknown_length_cm = 10;
  /// Of the secondaries that begin among the tubes or turn back, about this fraction flew the other way.
  static constexpr float reversed_fraction = 0.4F;
  /// Many secondaries are electrons or nuclear fragments, which the fit's model of matter does not describe. In
  /// PandaRoot's events their momenta are so many times further off than the fit says.
  static constexpr float momentum_error_scale = 1.4F;
};

/// Writes each Track, but for its hits.
struct DescribeStep {
  FinderView view;
  const std::int32_t* times_ns;
  Track* tracks;

  WAKELINE_HOST_DEVICE static float cauchy(float value, float half_width) {
    return half_width / (pi * (square(half_width) + square(value)));
  }

  WAKELINE_HOST_DEVICE static Perigee perigee_of(TrackState state, float unknown) {
    state.advance(state.circle.along({0, 0}));
    const float d0_cm = cross(state.circle.tangent, state.circle.point);
    // A turn of the track moves its nearest point along it.
    const float turning = 1 / larger(1 + state.circle.curvature * d0_cm, 1e-3F);
    const float rise_per_rad = -state.dip * d0_cm * turning;
    state.covariance.transform([&](const Parameters& p) WAKELINE_INLINED {
      return Parameters{p[0], p[1] * turning, p[2], p[3] + rise_per_rad * p[1], p[4], p[5]};
    });
    Perigee perigee{d0_cm, std::atan2(state.circle.tangent.y, state.circle.tangent.x), state.circle.curvature,
                    state.z_cm + unknown, state.dip + unknown};
    WAKELINE_UNROLLED
    for (int i = 0; i < 15; ++i)
      perigee.covariance[i] = state.covariance.lower[i] + (i >= Covariance::index(parameter::z, 0) ? unknown : 0);
    return perigee;
  }

  WAKELINE_HOST_DEVICE bool enters_the_tubes(const Candidate& candidate) const {
    if (candidate.points > 0 || view.wires[candidate.first_tube].row < SecondaryModel::first_rows) return true;
    RecentTubes recent;
    recent.add(candidate.first_tube);
    const TubeTable table(view, candidate.slice, candidate.time_ns);
    return silence_before(table, candidate.state, recent, view.layout.horizon() * view.pitch_cm()) <
           SecondaryModel::max_entry_silence;
  }

  /// Ties a state that is at the beam to it, if it is likelier a primary than not.
  WAKELINE_HOST_DEVICE bool tie_to_beam(TrackState& state, bool enters, bool has_z, Track& track) const {
    const Beam& beam = view.settings.beam;
    const Measurement across{{1}, state.circle.distance(beam.position), square(beam.size_cm)};
    const float length_cm = beam.length_cm > 0 ? beam.length_cm : SecondaryModel::unknown_length_cm;
    const float z_miss_cm = beam.z_cm - state.z_cm;
    float odds = enters ? SecondaryModel::odds : SecondaryModel::late_odds;
    odds *= std::exp(log_normal(across.residual, state.covariance.variance(parameter::offset) + across.variance)) /
            cauchy(across.residual, SecondaryModel::miss_cm);
    if (has_z)
      odds *= std::exp(log_normal(z_miss_cm, state.covariance.variance(parameter::z) + square(length_cm))) /
              cauchy(z_miss_cm, SecondaryModel::z_miss_cm);
    if (!(odds > 1)) return false;
    TrackState tied = state;
    const auto take = [&](const Measurement& measurement) WAKELINE_INLINED {
      track.chi2 += square(measurement.residual) / tied.update(measurement);
      ++track.ndf;
    };
    take(across);
    if (has_z && beam.length_cm > 0) take({{0, 0, 0, 1}, beam.z_cm - tied.z_cm, square(length_cm)});
    state.mix_with(tied, 1 - 1 / (1 + odds));
    return true;
  }

  /// Widens the errors of a track that is no primary by what its fit does not know. `flies_outward` says that it enters
  /// the tubes from within and does not turn back, and `miss_cm` is its distance from the beam.
  WAKELINE_HOST_DEVICE void allow_for_a_secondary(const Candidate& candidate, bool flies_outward, float miss_cm,
                                                  Track& track) const {
    if (view.settings.scattering > 0) {
      track.curvature_sigma_per_cm *= SecondaryModel::momentum_error_scale;
      track.dip_sigma *= SecondaryModel::momentum_error_scale;
    }
    if (candidate.crosses_barrel || (flies_outward && !candidate.looper)) return;
    track.phi_sigma_rad = std::sqrt(square(track.phi_sigma_rad) + SecondaryModel::reversed_fraction * square(pi));
    track.dip_sigma = std::sqrt(square(track.dip_sigma) + SecondaryModel::reversed_fraction * square(2 * track.dip));
    if (candidate.is_cluster || std::fabs(miss_cm) > SecondaryModel::miss_cm) track.flags |= Track::unsigned_charge;
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    if (view.standings[slot] != Standing::accepted || view.candidates[slot].hits == 0) return;
    const Candidate& candidate = view.candidates[slot];
    const SliceCounts before = view.slice_counts[candidate.slice];
    const int z_hits = candidate.stereo_hits + candidate.points;
    const bool has_z = !candidate.is_cluster && z_hits >= (candidate.points > 1 ? 2 : 3) &&
                       candidate.state.covariance.sigma(parameter::dip) < 0.6F;
    const float unknown = has_z ? 0 : NAN;
    const int parameters = (view.settings.field_tesla == 0 ? 2 : 3) + (z_hits < 2 ? z_hits : 2) +
                           (view.is_stream() && !candidate.rough ? 1 : 0);
    Track track{.time_ns = view.is_stream() ? candidate.time_ns : times_ns[view.ranges[candidate.slice].own_first],
                .chi2 = candidate.chi2,
                .ndf = candidate.fitted_hits + 2 * candidate.points - parameters,
                .first_hit = before.track_hits + candidate.first_hit,
                .hits = static_cast<std::uint32_t>(candidate.hits),
                .slice = candidate.slice};

    TrackState first = candidate.state;
    // Hits that scatter more than they should, as after a kink, make every error larger by as much.
    const float excess = larger(track.chi2 / larger(static_cast<float>(track.ndf), 1), 1);
    for (float& element : first.covariance.lower) element *= excess;
    // A cluster's wires say only roughly where it lies, and next to nothing of its momentum.
    if (candidate.is_cluster)
      first.covariance(parameter::curvature, parameter::curvature) += square(first.circle.curvature);
    first.reverse();
    float to_beam_cm = first.circle.along(view.settings.beam.position);
    if (to_beam_cm > candidate.length_cm && can_loop(view, first)) to_beam_cm -= 2 * pi * first.circle.radius_cm();
    TrackState at_beam = first;
    traverse_inner(at_beam, to_beam_cm, view.material, candidate.inner_fraction);
    track.perigee = perigee_of(at_beam, unknown);

    const bool leaves_beam = to_beam_cm < 0 && !candidate.is_cluster;
    const bool enters = leaves_beam && enters_the_tubes(candidate);
    const bool is_primary = leaves_beam && tie_to_beam(at_beam, enters, has_z, track);
    const TrackState& start = is_primary ? at_beam : first;
    track.t0_ns = start.t0_ns;
    track.t0_sigma_ns = start.covariance.sigma(parameter::t0);
    track.x_cm = start.circle.point.x;
    track.y_cm = start.circle.point.y;
    track.z_cm = start.z_cm + unknown;
    track.phi_rad = std::atan2(start.circle.tangent.y, start.circle.tangent.x);
    track.phi_sigma_rad = start.covariance.sigma(parameter::direction);
    track.curvature_per_cm = start.circle.curvature;
    track.curvature_sigma_per_cm = start.covariance.sigma(parameter::curvature);
    track.dip = start.dip + unknown;
    track.dip_sigma = start.covariance.sigma(parameter::dip) + unknown;
    track.length_cm = candidate.length_cm - (is_primary ? to_beam_cm : 0);
    track.flags = (is_primary ? 1U * Track::primary : 0) | (candidate.looper ? 1U * Track::looper : 0) |
                  (candidate.rough ? 1U * Track::rough : 0);
    if (track.curvature_sigma_per_cm >= std::fabs(track.curvature_per_cm)) track.flags |= Track::unsigned_charge;
    if (!is_primary) {
      const bool turns_back = candidate.length_cm - to_beam_cm > pi * first.circle.radius_cm();
      allow_for_a_secondary(candidate, enters && !turns_back, at_beam.circle.distance(view.settings.beam.position),
                            track);
    }
    tracks[before.tracks + candidate.track] = track;
  }
};

}  // namespace wakeline::tracks
