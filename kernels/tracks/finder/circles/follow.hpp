#pragma once

#include "kernels/tracks/finder/circles/circle_fit.hpp"

/// From a seed to an arc: resolving left and right, and growing along the circle.
namespace wakeline::tracks {

struct Hypothesis {
  float score;
  Circle circle;
  float t0_ns;
};

/// The logarithm of how much likelier the road's isochrones are if a track touches them than by chance.
/// `shift_cm` is added to every isochrone, as an earlier event time would do. With `by_team`, all threads have the same
/// circle, and share the hits.
template <bool by_team = false>
WAKELINE_HOST_DEVICE float evidence(const SliceSearch& search, const Circle& circle, float shift_cm) {
  const Road& road = search.scratch.road;
  const float sigma = 2.2F * search.sigma_cm(circle.curvature);
  const float touch = std::log(2.F * search.radius_cm() / sigma);
  const float steepness = 0.5F / square(sigma);
  const float widest = search.is_stream() ? search.radius_cm() + 2 * sigma : 1e9F;
  float sum = 0;
  WAKELINE_SIMD_SUM(sum)
  for (int i = by_team ? Team::lane() : 0; i < search.road_size; i += by_team ? Team::size : 1) {
    const float isochrone = road.isochrone[i] + shift_cm;
    const float gain = road.weight[i] * (touch - steepness * square(miss_cm(circle, road.position(i), isochrone)));
    sum += (isochrone < widest ? 1.F : 0.F) * (gain > 0 ? gain : 0);
  }
  if constexpr (by_team) sum = Team::sum(sum);
  const float vertex = 4.F - 0.5F * square(circle.height({0, 0}) / (3 * search.vertex_sigma_cm(circle.curvature)));
  return sum + (vertex > 0 ? vertex : 0);
}

/// Hypothesis `number`: the circle through a hit from each third of the road, or through two and the interaction point.
/// Eight in a row share their hits, and have all the choices of side.
WAKELINE_HOST_DEVICE Hypothesis draw(const SliceSearch& search, const Arc& arc, int number, int salt) {
  const Road& road = search.scratch.road;
  const bool from_vertex = (number & 24) == 24;
  const std::uint32_t bits = hash_bits((from_vertex ? number >> 2 : number >> 3 << 1) + 4096 * salt);
  std::array<int, 3> picks{};
  for (int k = 0; k < 3; ++k) picks[k] = static_cast<int>((k * 256 + ((bits >> 8 * k) & 255)) * search.road_size / 768);
  if (from_vertex) picks[1] = picks[0];

  float t0_ns = arc.t0_ns;
  if (search.is_stream()) {
    float earliest = t0_ns - 2 * arc.t0_sigma_ns;
    float latest = t0_ns + 2 * arc.t0_sigma_ns;
    for (const int pick : picks) {
      earliest = std::fmax(earliest, road.time[pick] - search.drift_ns());
      latest = std::fmin(latest, road.time[pick]);
    }
    t0_ns = earliest + (latest - earliest) * (static_cast<float>(bits >> 24) + 0.5F) / 256;
  }
  const float shift_cm = (arc.t0_ns - t0_ns) * search.radius_cm() / search.drift_ns();
  const auto anchor = [&](int k) {
    const float isochrone = road.is_point[picks[k]] ? 0 : road.isochrone[picks[k]] + shift_cm;
    return Isochrone{road.position(picks[k]), ((number >> (2 - k)) & 1) != 0 ? isochrone : -isochrone};
  };
  Circle circle = touching(anchor(1), anchor(2), from_vertex ? Isochrone{{0, 0}, 0} : anchor(0));
  const bool straight = search.view.settings.field_tesla == 0;
  if (straight) circle = {circle.point, circle.tangent, 0};
  const bool usable = std::fabs(circle.curvature) * search.pitch_cm() < 0.7F && norm(circle.tangent) < 2;
  return {usable ? evidence(search, circle, shift_cm) : -1, circle, t0_ns};
}

/// Tries hypotheses against the arc's own circle, takes the best, and gives the hits their sides.
WAKELINE_OUTLINED void resolve(const SliceSearch& search, Arc& arc, int hypotheses, int salt) {
  const float held = evidence<true>(search, arc.circle, 0);
  Hypothesis best{held, arc.circle, arc.t0_ns};
  WAKELINE_ROLLED
  for (int number = Team::lane(); number < hypotheses; number += Team::size) {
    const Hypothesis drawn = draw(search, arc, number, salt);
    if (drawn.score > best.score) best = drawn;
  }
  best = Team::best(best);
  if (best.score > held) {
    arc.circle = best.circle;
    arc.t0_ns = best.t0_ns;
    arrange(search, arc);
  }
  choose_sides(search, arc, 5.5F);
}

/// Fits the longest run of the hits that have a side, then again with the sides that this gives.
WAKELINE_OUTLINED void refit_longest_run(const SliceSearch& search, Arc& arc) {
  WAKELINE_ROLLED
  for (int pass = 0; pass < 2; ++pass) {
    if (pass > 0) {
      arrange(search, arc);
      choose_sides(search, arc, 5.5F);
    }
    keep_longest_run(search, arc);
    if (arc.axial < min_arc_hits) return;
    fit(search, arc);
  }
}

/// Grows an arc whose road has been arranged, for as long as it gains hits.
WAKELINE_OUTLINED void follow(SliceSearch& search, Arc& arc, int salt) {
  const int hypotheses = search.is_stream() ? 192 : 128;
  int before = 0;
  WAKELINE_ROLLED
  for (int step = 0; step < 8; ++step) {
    if (step > 0) {
      gather(search, arc);
      choose_sides(search, arc, 5.5F);
    }
    if (search.road_size < min_arc_hits) arc.axial = 0;
    if (search.road_size < min_arc_hits) return;
    const Road& road = search.scratch.road;
    const bool all_fit = step > 0 && Team::count(0, search.road_size, [&](int i) { return road.side[i] == 0; }) == 0;
    if (!all_fit || (step == 1 && !arc.primary)) resolve(search, arc, hypotheses, 8 * salt + step);
    refit_longest_run(search, arc);
    if (arc.axial < min_arc_hits || arc.axial <= before) return;
    before = arc.axial;
  }
}

/// Starts an arc along the axial hits around a seed, and guesses their event's time. Fails if they are too few.
WAKELINE_OUTLINED bool start_at(SliceSearch& search, const Hit& seed, Arc& arc) {
  const float reach = 3.2F * search.pitch_cm();
  collect(search, [&](const Hit& hit) {
    return hit.kind == HitKind::axial && norm(hit.position - seed.position) < square(reach);
  });
  const auto shares_tube = [&](int i) { return search.view.hits[search.scratch.road.unsorted[i]].tube == seed.tube; };
  if (search.road_size < min_arc_hits || Team::count(0, search.road_size, shares_tube) > 2 * max_on_tube) return false;
  arc = {.first_cm = -reach, .last_cm = reach, .time_ns = seed.time};
  // The sum of the squares of the offsets, as complex numbers, points at twice the angle of their main axis.
  Vec2 doubled{0, 0};
  float time = 0;
  Team::each(0, search.road_size, [&](int i) {
    const Hit hit = search.view.hits[search.scratch.road.unsorted[i]];
    doubled = doubled + out_of(hit.position - seed.position, hit.position - seed.position);
    time += search.time_of(hit, arc);
  });
  doubled = Team::sum(doubled);
  arc.circle = {seed.position, heading(0.5F * angle_of(doubled)), 0};
  if (search.is_stream()) {
    arc.t0_ns = Team::sum(time) / static_cast<float>(search.road_size) - 0.5F * search.drift_ns();
    arc.t0_sigma_ns = 0.12F * search.drift_ns();
  }
  return true;
}

}  // namespace wakeline::tracks
