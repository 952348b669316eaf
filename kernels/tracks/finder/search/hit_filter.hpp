#pragma once

#include "kernels/tracks/finder/search/tube_table.hpp"
#include "kernels/tracks/fit/crossing.hpp"

/// What the search and the fit both do with a track's state.
namespace wakeline::tracks {

/// The isochrone on a side of its wire, for a state at that wire. With no side it is the wire itself.
WAKELINE_HOST_DEVICE Measurement measure(const TubeTable& table, const TrackState& state, const Hit& hit, int side,
                                         float variance) {
  const Crossing crossing = cross(state, table.view.wires[hit.tube]);
  const auto [isochrone_cm, cm_per_ns] = table.isochrone_at(table.time_of(hit.time), state.t0_ns);
  const auto sign = static_cast<float>(side);
  return {crossing.row(sign * cm_per_ns), sign * isochrone_cm - crossing.distance_cm, variance};
}

WAKELINE_HOST_DEVICE bool knows_z(const FinderView& view, const TrackState& state) {
  return state.covariance.sigma(parameter::z) < 0.07F * view.layout.length_cm;
}

/// Forgets what the hits have told, so that they can be taken again. The values stay as the point of linearisation.
WAKELINE_HOST_DEVICE void loosen(const FinderView& view, TrackState& state, bool is_z_known) {
  // Most tracks have a pt above 0.15 GeV/c, whose curvature is this for each tesla, and leave within 56° of square.
  constexpr float curvature_per_tesla_cm = 0.02F;
  constexpr float dip_sigma = 1.5F;
  constexpr float direction_sigma_rad = 0.3F;
  state.covariance = Covariance::of_sigmas(
      {0.6F * view.radius_cm(), direction_sigma_rad, curvature_per_tesla_cm * std::fabs(view.settings.field_tesla),
       (is_z_known ? 0.1F : 0.233F) * view.layout.length_cm, dip_sigma, view.is_stream() ? 0.3F * view.drift_ns() : 0});
}

/// Whether a state is one that a particle in this tube can have. A state with a NaN is not.
WAKELINE_HOST_DEVICE bool is_possible(const FinderView& view, const TrackState& state, const Wire& wire) {
  constexpr float max_turn_per_pitch = 0.5F;
  constexpr float max_dip = 8;
  return std::fabs(state.circle.curvature) * view.pitch_cm() < max_turn_per_pitch && std::fabs(state.dip) < max_dip &&
         std::fabs(state.z_cm - wire.z_cm) < 0.87F * view.layout.length_cm;
}

}  // namespace wakeline::tracks
