#pragma once

#include "kernels/tracks/finder/search/team_work.hpp"
#include "kernels/tracks/finder/search/tube_table.hpp"

/// A seed is a line that touches the isochrones of three touching tubes. That also fixes the event's time.
namespace wakeline::tracks {

/// Each hit keeps the best seed that has it in the middle.
struct Seed {
  static constexpr float none = -1e9F;

  float score;
  Vec2 tangent;
  float t0_ns;                       ///< It counts from the middle hit's time.
  std::array<std::int16_t, 2> ends;  ///< The indices of the inner and the outer hit, less that of the middle one.
  std::array<std::int8_t, 3> sides;  ///< They are in the order inner, middle, outer.
  bool is_timed;                     ///< With all three wires on one side, time trades against offset.
};

/// Lengths are in radii of a tube.
struct SeedCuts {
  /// By how much an isochrone may be negative, or reach over the wall.
  static constexpr float isochrone_slack = 0.1F;
  /// By how much the line may miss the third isochrone, where that is not needed for the time.
  static constexpr float max_miss = 0.24F;
  /// The outer two wires are so far apart that they do not touch each other.
  static constexpr float min_span = 3;
  /// The line runs within 64° of the two wires that it passes on one side.
  static constexpr float max_sine = 0.9F;
  /// How well the line predicts an isochrone: at its middle, and for each square radius of distance, as tracks bend.
  static constexpr float error = 0.05F;
  static constexpr float error_growth = 0.004F;
  static constexpr float silent_tube_score = -2;
  static constexpr float untimed_score = -1;
};

/// Three hits, seen from the middle one.
struct Triple {
  std::array<Vec2, 3> wires;
  std::array<float, 3> times;
};

/// Finds the line and the time for the seed's sides, if there are any. Returns the middle isochrone, or else NaN.
WAKELINE_HOST_DEVICE float solve_line(const TubeTable& table, const Triple& triple, Seed& seed) {
  // Two wires lie on one side, and give the direction. The odd one gives the time.
  const int odd = seed.sides[0] == seed.sides[2] ? 1 : (seed.sides[0] == seed.sides[1] ? 2 : 0);
  const auto near_of = [&](const auto& three) WAKELINE_INLINED { return odd == 0 ? three[1] : three[0]; };
  const auto far_of = [&](const auto& three) WAKELINE_INLINED { return odd == 2 ? three[1] : three[2]; };
  const auto odd_of = [&](const auto& three)
                          WAKELINE_INLINED { return odd == 0 ? three[0] : (odd == 1 ? three[1] : three[2]); };
  const float side = near_of(seed.sides);
  const Vec2 span = far_of(triple.wires) - near_of(triple.wires);
  const float inverse_span = 1 / length(span);
  const float radius = table.view.radius_cm();
  const bool is_stream = table.view.is_stream();
  const float earliest = smaller(triple.times[0], smaller(triple.times[1], triple.times[2]));
  const float latest = larger(triple.times[0], larger(triple.times[1], triple.times[2]));
  seed.is_timed = !is_stream || odd_of(seed.sides) != near_of(seed.sides);
  seed.t0_ns = is_stream ? 0.5F * (earliest + latest - table.tube_time()) : 0;

  // The solution is exact if the isochrones grow evenly with time. Otherwise it is repeated.
  WAKELINE_ROLLED
  for (int pass = 0;; ++pass) {
    const std::array radii{table.isochrone_cm(triple.times[0], seed.t0_ns),
                           table.isochrone_cm(triple.times[1], seed.t0_ns),
                           table.isochrone_cm(triple.times[2], seed.t0_ns)};
    const float sine = side * (far_of(radii) - near_of(radii)) * inverse_span;
    if (!(std::fabs(sine) < SeedCuts::max_sine)) return NAN;
    seed.tangent = out_of(span * inverse_span, {std::sqrt(1 - square(sine)), -sine});
    const float miss = side * cross(seed.tangent, odd_of(triple.wires) - near_of(triple.wires)) + near_of(radii) -
                       side * static_cast<float>(odd_of(seed.sides)) * odd_of(radii);
    if (!is_stream || !seed.is_timed) return std::fabs(miss) < SeedCuts::max_miss * radius ? radii[1] : NAN;

    const float near_speed = table.cm_per_ns(near_of(triple.times), seed.t0_ns);
    const float odd_speed = table.cm_per_ns(odd_of(triple.times), seed.t0_ns);
    const float later_ns = miss / (near_speed + odd_speed);
    const float uneven_cm =
        std::fabs(later_ns) *
        (std::fabs(near_speed - odd_speed) + std::fabs(near_speed - table.cm_per_ns(far_of(triple.times), seed.t0_ns)));
    seed.t0_ns += later_ns;
    const float slack_ns = SeedCuts::isochrone_slack * table.tube_time();
    const bool is_exact = uneven_cm < 0.5F * SeedCuts::error * radius || pass == 2;
    if (!is_exact) continue;
    const bool in_tubes = seed.t0_ns < earliest + slack_ns && seed.t0_ns > latest - table.tube_time() - slack_ns;
    return in_tubes ? table.isochrone_cm(triple.times[1], seed.t0_ns) : NAN;
  }
}

/// What one tube says of a line that passes its wire at a distance, which has a deviation.
WAKELINE_HOST_DEVICE float tube_score(const TubeTable& table, float t0_ns, int tube, float distance_cm,
                                      float sigma_cm) {
  const FinderView& view = table.view;
  float gain = distance_cm < view.radius_cm() - 2 * sigma_cm ? SeedCuts::silent_tube_score : 0;
  table.each_in_tube(tube, table.window_of_track(t0_ns, 0), [&](int hit, float time) WAKELINE_INLINED {
    const float residual = table.isochrone_cm(time, t0_ns) - distance_cm;
    if (table.blinds(time, t0_ns, distance_cm, 0)) gain = larger(gain, 0);
    if (std::fabs(residual) > 3 * sigma_cm) return;
    gain = larger(gain, view.is_free(hit) ? log_normal(residual, square(sigma_cm)) - view.log_densities[hit] : 0);
  });
  return gain;
}

/// What the tubes that the line crosses next say of it.
WAKELINE_HOST_DEVICE float confirm(const TubeTable& table, const Hit& middle, std::array<int, 2> end_tubes,
                                   const Seed& seed, float isochrone_cm) {
  const FinderView& view = table.view;
  const float radius = view.radius_cm();
  const float error_cm = larger(SeedCuts::error * radius, 1.6F * view.settings.resolution_cm);
  float score = seed.is_timed ? 0 : SeedCuts::untimed_score;
  const float z_cm = view.wires[middle.tube].z_cm;
  const auto passage_of = [&](int tube) WAKELINE_INLINED {
    const Vec2 offset = WireLine(view.wire_lines[tube]).at(z_cm) - middle.position;
    return std::array{std::fabs(cross(seed.tangent, offset) + static_cast<float>(seed.sides[1]) * isochrone_cm),
                      error_cm + SeedCuts::error_growth / radius * norm(offset)};
  };
  each_passing(
      view.neighbours.of(middle.tube, NeighbourList::parallel),
      [&](int tube) WAKELINE_INLINED {
        const auto [distance, sigma] = passage_of(tube);
        return distance <= radius + sigma && tube != end_tubes[0] && tube != end_tubes[1];
      },
      [&](int tube) WAKELINE_INLINED {
        const auto [distance, sigma] = passage_of(tube);
        score += tube_score(table, seed.t0_ns, tube, distance, sigma);
      });
  return score;
}

}  // namespace wakeline::tracks
