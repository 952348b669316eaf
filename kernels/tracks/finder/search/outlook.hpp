#pragma once

#include "kernels/tracks/finder/search/tube_table.hpp"
#include "kernels/tracks/fit/crossing.hpp"

/// The tubes ahead of a track: the hits in them that fit it, and what it costs to pass those that are silent.
namespace wakeline::tracks {

/// The tubes of a track's latest hits, which it cannot cross again so soon.
struct RecentTubes {
  std::array<std::uint16_t, 5> tubes{no_tube, no_tube, no_tube, no_tube, no_tube};

  WAKELINE_HOST_DEVICE void add(std::uint16_t tube) { tubes = {tube, tubes[0], tubes[1], tubes[2], tubes[3]}; }
  WAKELINE_HOST_DEVICE bool has(int tube) const {
    return tube == tubes[0] || tube == tubes[1] || tube == tubes[2] || tube == tubes[3] || tube == tubes[4];
  }
};

/// A hit that a track may take next. It is small, since a team keeps hundreds of them in shared memory.
struct Option {
  static constexpr float score_unit = 1.F / 256;
  static constexpr std::int16_t no_gain = -(1 << 14);

  std::int16_t offset = 0;  ///< The hit's index, less that of the walk's seed.
  std::int16_t gain_and_side = 2 * no_gain;

  WAKELINE_HOST_DEVICE static Option of(int offset, int side, float gain) {
    const auto units = static_cast<int>(std::floor(within(gain / score_unit + 0.5F, no_gain + 1, -no_gain - 1)));
    return {static_cast<std::int16_t>(offset), static_cast<std::int16_t>(2 * units + (side > 0 ? 1 : 0))};
  }
  WAKELINE_HOST_DEVICE bool exists() const { return gain_and_side != 2 * no_gain; }
  WAKELINE_HOST_DEVICE int side() const { return 2 * (gain_and_side & 1) - 1; }
  /// What the hit adds to the score.
  WAKELINE_HOST_DEVICE float gain() const { return static_cast<float>(gain_and_side >> 1) * score_unit; }
};

/// A hit's variance in a search.
WAKELINE_HOST_DEVICE float search_variance(const FinderView& view, int hit, bool skewed) {
  const FinderCuts& cuts = view.settings.cuts;
  return square(view.sigma_cm(hit)) * (skewed ? cuts.stereo_variance_ratio : 1);
}

/// About the probability that a normal variable is below so many deviations.
WAKELINE_HOST_DEVICE float probability_below(float deviations) {
  const float step = within(0.5F + deviations / 4.2F, 0, 1);
  return square(step) * (3 - 2 * step);
}

/// The strip ahead of a track outside which it crosses no tube. Testing a wire against it is cheap.
struct Corridor {
  Circle circle;
  float z_cm;
  float half_width_cm;  ///< The half width at the track.
  float funnel;         ///< How the half width grows ahead.
  float z_doubt_cm;     ///< How far from `z_cm` the track may meet a stereo wire.

  WAKELINE_HOST_DEVICE static Corridor ahead_of(const FinderView& view, const TrackState& state) {
    // A vague track is followed no further aside than this, in pitches, and no more steeply.
    constexpr float max_half_width = 0.8F;
    constexpr float max_funnel = 0.25F;
    // The errors of curvature and dip are taken at this distance, in pitches, where most next hits are.
    constexpr float lever = 2;
    const Covariance& covariance = state.covariance;
    const float lever_cm = lever * view.pitch_cm();
    const float passing_cm = view.radius_cm() + 3 * (view.settings.resolution_cm + covariance.sigma(parameter::offset));
    const float turn_rad =
        covariance.sigma(parameter::direction) + 0.5F * lever_cm * covariance.sigma(parameter::curvature);
    return {state.circle, state.z_cm,
            smaller(passing_cm * (1 + 0.5F * std::fabs(state.circle.curvature) * passing_cm),
                    max_half_width * view.pitch_cm()),
            smaller(3 * turn_rad, max_funnel),
            3 * covariance.sigma(parameter::z) + lever_cm * (std::fabs(state.dip) + covariance.sigma(parameter::dip))};
  }

  WAKELINE_HOST_DEVICE bool holds(WireLine wire, float pitch_cm, float horizon_cm) const {
    // Two tubes that a track passes abreast may come in either order, so it looks back by this many pitches.
    constexpr float behind = 0.3F;
    const Vec2 at = circle.local(wire.at(z_cm));
    const float sweep_cm = (std::fabs(wire.slope.x) + std::fabs(wire.slope.y)) * z_doubt_cm;
    const float outside_cm =
        std::fabs(at.y - 0.5F * circle.curvature * norm(at)) - (half_width_cm + funnel * at.x + sweep_cm);
    return larger(larger(-behind * pitch_cm - at.x, at.x - horizon_cm), outside_cm) <= 0;
  }
};

/// What a track finds in a tube ahead of it.
struct alignas(16) Sighting {
  float along_cm;
  float silence;  ///< What it costs to pass the tube without taking a hit.
  /// The best two ways to take a hit, before the silent tubes on the way are charged. The better comes first.
  std::array<Option, 2> options;

  WAKELINE_HOST_DEVICE void offer(const Option& option) {
    const bool is_best = option.gain_and_side > options[0].gain_and_side;
    if (option.gain_and_side > options[1].gain_and_side) options[1] = is_best ? options[0] : option;
    if (is_best) options[0] = option;
  }
};

/// The options' offsets count from the hit `seed`. A caller may know that the tube has no hits.
WAKELINE_HOST_DEVICE Sighting look_into(const TubeTable& table, const TrackState& state, int tube, int seed,
                                        bool may_have_hits = true) {
  const FinderView& view = table.view;
  const FinderCuts& cuts = view.settings.cuts;
  const Wire wire = view.wires[tube];
  const Crossing crossing = cross(state, wire);
  const Parameters gain = state.covariance.times(crossing.row());
  const float variance = larger(dot(gain, crossing.row()), 0);
  const float sigma = std::sqrt(variance) + view.settings.resolution_cm;
  const float distance = std::fabs(crossing.distance_cm);
  Sighting sighting{crossing.along_cm, 0};
  if (!(distance < view.radius_cm() + 3 * sigma)) return sighting;

  const float t0_ns = state.t0_ns;
  const float t0_variance = state.covariance.variance(parameter::t0);
  const float far = larger(crossing.along_cm / view.pitch_cm() - larger(1.5F, view.layout.widest_step), 0);
  bool is_excused = false;
  const auto try_hit = [&](int hit, float time) WAKELINE_INLINED {
    const bool is_free = view.is_free(hit);
    const float charge = view.log_densities[hit] + cuts.long_step_cost * far;
    is_excused = is_excused || table.blinds(time, t0_ns, distance, 2 * view.settings.resolution_cm);
    const auto [isochrone, speed] = table.isochrone_at(time, t0_ns);
    const float own_variance = search_variance(view, hit, wire.skewed) + square(speed) * t0_variance;
    if (view.is_stream() &&
        square(isochrone - within(isochrone, 0, view.radius_cm())) > cuts.max_hit_chi2 * own_variance)
      return;
    for (int side = -1; side <= 1; side += 2) {
      const auto sign = static_cast<float>(side);
      const float residual = sign * isochrone - crossing.distance_cm;
      const float total = variance + 2 * sign * speed * gain[parameter::t0] + own_variance;
      if (!(square(residual) < cuts.max_hit_chi2 * total)) continue;
      is_excused = is_excused || !is_free;
      if (is_free) sighting.offer(Option::of(hit - seed, side, log_normal(residual, total) - charge));
    }
  };
  if (may_have_hits)
    table.each_in_tube(tube, table.window_of_track(t0_ns, std::sqrt(cuts.max_hit_chi2 * t0_variance)), try_hit);

  const bool past_its_end = std::fabs(state.z_cm - wire.z_cm) > wire.half_z_cm;
  const float inside = view.radius_cm() - view.settings.resolution_cm;
  const float crossed =
      probability_below((inside - distance) / sigma) - probability_below((-inside - distance) / sigma);
  if (past_its_end || crossing.along_cm < 0.2F * view.pitch_cm() || crossed <= 0) return sighting;
  // While z is unknown, many stereo tubes may each be the one that is crossed.
  const bool is_vague = wire.skewed && sigma > 0.6F * view.radius_cm();
  const float cost = is_vague ? crossed : -std::log(1 - crossed * (1 - cuts.silence_probability));
  sighting.silence = is_excused ? cuts.excused_tube_cost * crossed : cost;
  return sighting;
}

/// What it costs to go `along_cm` without a hit, for a state that has just left `recent.tubes[0]`.
WAKELINE_HOST_DEVICE float silence_before(const TubeTable& table, const TrackState& state, const RecentTubes& recent,
                                          float along_cm) {
  const FinderView& view = table.view;
  const Corridor corridor = Corridor::ahead_of(view, state);
  float cost = 0;
  const float horizon_cm = along_cm + 0.3F * view.pitch_cm();
  each_passing(
      view.neighbours.ahead(recent.tubes[0], state.circle.tangent,
                            along_cm > view.layout.near_horizon() * view.pitch_cm()),
      [&](int tube) WAKELINE_INLINED { return corridor.holds(view.wire_lines[tube], view.pitch_cm(), horizon_cm); },
      [&](int tube) WAKELINE_INLINED {
        if (recent.has(tube)) return;
        const Sighting sighting = look_into(table, state, tube, table.first);
        cost += sighting.along_cm < along_cm ? sighting.silence : 0;
      });
  return cost;
}

}  // namespace wakeline::tracks
