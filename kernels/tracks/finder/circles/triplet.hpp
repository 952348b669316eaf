#pragma once

#include "kernels/tracks/finder/circles/follow.hpp"

/// The triplet finder, as in the talk by Herten (2014). It tells which tubes are on a track from their positions alone.
namespace wakeline::tracks {

/// Puts on the road the free axial hits within `width_cm` of a circle that leaves the interaction point.
/// In each row they must be in a sector where the circle crosses it on its way out.
WAKELINE_OUTLINED void attach_by_rows(SliceSearch& search, const Arc& arc, float width_cm) {
  const Layout& layout = search.view.layout;
  const Circle leaving = arc.circle.advanced(arc.circle.along({0, 0}));
  const float direction_rad = angle_of(leaving.tangent);
  const auto azimuth_rad = [&](float radius_cm) {
    return direction_rad + std::asin(std::fmin(1.F, std::fmax(-1.F, 0.5F * leaving.curvature * radius_cm)));
  };
  auto& sectors = search.scratch.sectors_by_row;
  Team::each(0, layout.rows, [&](int i) {
    const Row row = search.view.rows[i];
    const float inner = azimuth_rad(row.inner_cm - width_cm);
    const float outer = azimuth_rad(row.outer_cm + width_cm);
    const float margin = std::fmin(0.5F, 3 * width_cm / row.inner_cm);
    const int first = layout.unwrapped_sector(std::fmin(inner, outer) - margin);
    const int count = layout.unwrapped_sector(std::fmax(inner, outer) + margin) - first + 1;
    const std::uint32_t bits = ((1U << (count & 15)) - 1) << layout.wrapped(first);
    sectors[i] = bits | bits >> layout.sectors;
  });
  collect(search, [&](const Hit& hit) {
    return hit.kind == HitKind::axial && std::fabs(arc.circle.height(hit.position)) < width_cm &&
           (sectors[hit.row] >> hit.sector & 1) != 0 && search.in_time(hit, arc);
  });
  arrange(search, arc);
}

/// The circle through the interaction point, the seed's virtual hit and the other virtual hit that gives it most tubes.
WAKELINE_OUTLINED bool pair_virtual_hits(SliceSearch& search, int seed, Arc& arc) {
  const CircleView& view = search.view;
  const Hit pivot = view.hits[seed];
  const Vec2 own = view.virtual_hits[seed];
  const auto in_front = [&](Vec2 position) { return dot(position, own) > std::fabs(cross(position, own)); };
  collect(search, [&](const Hit& hit) { return hit.kind == HitKind::axial && in_front(hit.position); });
  Road& road = search.scratch.road;
  Team::each(0, search.road_size, [&](int i) {
    const Hit hit = view.hits[road.unsorted[i]];
    road.x[i] = hit.position.x;
    road.y[i] = hit.position.y;
  });
  Hypothesis best{};
  Team::each(0, search.road_size, [&](int i) {
    const Vec2 other = view.virtual_hits[road.unsorted[i]];
    if (norm(other) == 0 || view.hits[road.unsorted[i]].row == pivot.row) return;
    const bool outer = norm(other) > norm(own);
    const Circle circle = touching({{0, 0}, 0}, {outer ? own : other, 0}, {outer ? other : own, 0});
    if (!(std::fabs(circle.curvature) * length(own) < 2)) return;
    float score = 0;
    for (int j = 0; j < search.road_size; ++j)
      score += std::fmax(0.F, 1 - square(square(circle.height(road.position(j)) / (1.7F * search.radius_cm()))));
    if (score > best.score) best = {score, circle};
  });
  best = Team::best(best);
  if (best.score < 4) return false;
  arc = {.circle = best.circle.advanced(best.circle.along(own)), .time_ns = pivot.time, .rough = true};
  if (search.is_stream()) {
    arc.t0_ns = -0.5F * search.drift_ns();
    arc.t0_sigma_ns = 0.25F * search.drift_ns();
  }
  return true;
}

/// Gives a side to the road's hits but a curler's: to all, or in a stream to the most that can be of one event.
WAKELINE_OUTLINED void keep_one_event(const SliceSearch& search, const Arc& arc) {
  Road& road = search.scratch.road;
  const auto belongs = [&](int i, float start) {
    return !search.is_stream() || (road.time[i] >= start && road.time[i] <= start + 1.1F * search.drift_ns());
  };
  float earliest = INFINITY;
  Team::each(0, search.road_size, [&](int i) { earliest = smaller(earliest, road.time[i]); });
  earliest = Team::min(earliest);
  if (Team::count(0, search.road_size, [&](int i) { return !belongs(i, earliest); }) > 0) {
    Hypothesis best{};
    Team::each(0, search.road_size, [&](int i) {
      float count = 0;
      for (int j = 0; j < search.road_size; ++j) count += belongs(j, road.time[i]) ? 1 : 0;
      if (count > best.score) best = {.score = count, .t0_ns = road.time[i]};
    });
    earliest = Team::best(best).t0_ns;
  }
  Team::each(0, search.road_size, [&](int i) {
    road.side[i] = static_cast<std::int8_t>(
        belongs(i, earliest) && road.weight[i] > 0 ? (arc.circle.height(road.position(i)) > 0 ? 1 : -1) : 0);
  });
}

/// Leaves a rough arc, and its tubes on the road.
WAKELINE_OUTLINED bool find_triplet(SliceSearch& search, int seed, Arc& arc) {
  if (!pair_virtual_hits(search, seed, arc)) return false;
  WAKELINE_ROLLED
  for (int pass = 0; pass < 2; ++pass) {
    attach_by_rows(search, arc, (pass == 0 ? 1.8F : 1.35F) * search.radius_cm());
    keep_one_event(search, arc);
    keep_longest_run(search, arc);
    if (arc.axial >= min_arc_hits) fit(search, arc);
    if (arc.axial < min_arc_hits) return false;
  }
  return true;
}

/// Fits the isochrones of a rough arc's tubes, which are `unsorted`, if most of them touch one circle.
WAKELINE_OUTLINED void refit_isochrones(SliceSearch& search, Arc& arc) {
  Road& road = search.scratch.road;
  Arc sharp = arc;
  sharp.rough = false;
  arrange(search, sharp);
  WAKELINE_ROLLED
  for (int attempt = 0; attempt < 2; ++attempt) {
    // Seven arcs in eight keep all their tubes after the first attempt, with its few hypotheses.
    resolve(search, sharp, attempt == 0 ? 32 : 64, attempt);
    refit_longest_run(search, sharp);
    if (sharp.axial == arc.axial || sharp.axial < min_arc_hits) break;
  }
  if (4 * sharp.axial >= 3 * arc.axial && sharp.axial > 4) {
    sharp.axial = arc.axial;
    arc = sharp;
  } else {
    Team::each(0, search.road_size, [&](int i) { road.side[i] = 0; });
  }
}

}  // namespace wakeline::tracks
