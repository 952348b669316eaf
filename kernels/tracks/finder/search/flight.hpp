#pragma once

#include "kernels/tracks/finder/search/hit_filter.hpp"

/// Which way a particle flew along a candidate, and whether it came from the beam.
namespace wakeline::tracks {

/// Moves a state through a fraction of the matter that lies between the beam and the straws.
WAKELINE_HOST_DEVICE void traverse_inner(TrackState& state, float arc_cm, const Material& material, float fraction) {
  // The matter is taken as one layer, which is halfway.
  state.advance(0.5F * arc_cm);
  const Kinematics kinematics(state.circle.curvature, state.dip, material);
  state.scatter(fraction * kinematics.scattering_variance(material.inner_rad) * std::sqrt(kinematics.secant_squared));
  state.advance(0.5F * arc_cm);
}

/// The arc that leads to the point nearest a place, forward or backward, within one turn.
WAKELINE_HOST_DEVICE float arc_toward(const Circle& circle, Vec2 place, bool forward) {
  const float arc_cm = circle.along(place);
  const float turn_cm = 2 * pi * circle.radius_cm();
  return (arc_cm > 0) == forward ? arc_cm : arc_cm + (forward ? turn_cm : -turn_cm);
}

/// Whether the particle comes round again inside the detector.
WAKELINE_HOST_DEVICE bool can_loop(const FinderView& view, const TrackState& state) {
  const float radius = state.circle.radius_cm();
  const float rise = 2 * pi * radius * (std::fabs(state.dip) - 2 * state.covariance.sigma(parameter::dip));
  return radius < 0.8F * view.layout.outer_cm && rise < view.layout.length_cm;
}

/// Whether the particle can be a cosmic ray.
WAKELINE_HOST_DEVICE bool is_stiff(const FinderView& view, const TrackState& state) {
  return state.circle.radius_cm() > 1.5F * view.layout.outer_cm;
}

struct Flight {
  bool is_against_path;
  float start_z_cm;  ///< How far from the collisions it would have passed the beam, on its way to the candidate.
  bool is_open;      ///< It runs away from the beam and back, and z does not tell which end came first.
};

/// A particle is taken to fly away from the beam. A looper may be on its way back, and then z tells.
WAKELINE_HOST_DEVICE Flight flight_of(const FinderView& view, const TrackState& end, float length_cm) {
  const Beam& beam = view.settings.beam;
  const Circle middle = end.circle.advanced(-0.5F * length_cm);
  const auto z_miss = [&](bool forward) WAKELINE_INLINED {
    return std::fabs(end.z_cm + end.dip * (arc_toward(middle, beam.position, forward) - 0.5F * length_cm) - beam.z_cm);
  };
  bool against = middle.along(beam.position) > 0;
  const bool rises = std::fabs(end.dip) > 3 * end.covariance.sigma(parameter::dip);
  const float z_gain_cm = rises ? z_miss(against) - z_miss(!against) : 0;
  const bool z_tells = std::fabs(z_gain_cm) > 3 * view.pitch_cm();
  if (z_tells && z_gain_cm > 0 && can_loop(view, end)) against = !against;
  const bool turns_back = std::fabs(middle.along(beam.position)) + 0.5F * length_cm > pi * end.circle.radius_cm();
  return {against, knows_z(view, end) ? z_miss(against) : 0.2F * view.layout.length_cm, turns_back && !z_tells};
}

/// What a candidate gains by pointing at the beam, as half of all tracks do, or loses by missing it.
WAKELINE_HOST_DEVICE float vertex_score(const FinderView& view, TrackState state) {
  const Beam& beam = view.settings.beam;
  // The beam may be a little off, and a soft track's circle shrinks on its way.
  const float doubt_variance = square(0.1F) + square(beam.size_cm) + square(5 * state.circle.curvature);
  const float arc_cm = state.circle.along(beam.position);
  WAKELINE_ROLLED
  for (int part = 0; part < 4; ++part) state.traverse(0.25F * arc_cm, view.search_material);
  const float density = std::exp(
      log_normal(state.circle.distance(beam.position), state.covariance.variance(parameter::offset) + doubt_variance));
  // The other tracks miss the beam by anything up to a quarter of the detector's radius, to either side.
  return std::log(0.5F + 0.5F * larger(density, 0) * 0.5F * view.layout.outer_cm);
}

/// The first arc of a track is long, points at the beam, and leads back to where the collisions are.
WAKELINE_HOST_DEVICE float precedence(const FinderView& view, const Candidate& candidate) {
  constexpr float full_hits = 20;
  const float z_miss = flight_of(view, candidate.state, candidate.length_cm).start_z_cm / view.pitch_cm();
  return smaller(static_cast<float>(candidate.size), full_hits) + 2 * candidate.vertex_score -
         0.5F * smaller(z_miss, 60);
}

}  // namespace wakeline::tracks
