#pragma once

#include "kernels/tracks/follow.hpp"

/// The triplet finder. It tells which tubes are on a track from their places alone.
namespace wakeline::tracks {

/// Makes a virtual hit of each hit in a pivot straw: the centre of gravity of it and its neighbours.
/// Other hits get the origin.
WAKELINE_SHARED void make_virtual_hits(const Search& search) {
  const Field& field = search.field;
  const Window& window = search.window;
  Team::each(window.first, window.end, [&](int i) { field.virtual_hits[i] = {0, 0}; });
  const int pivots = Team::select(
      window.first, window.end, window.end - window.first,
      [&](int i) { return field.hits[i].kind == Kind::axial && field.rows[field.hits[i].row].pivot; },
      [&](int i, int place) { field.pivots[window.first + place] = i; });
  Team::each(window.first, window.first + pivots, [&](int k) {
    const Hit pivot = field.hits[field.pivots[k]];
    const Range near = search.range_around(pivot);
    Vec2 sum{0, 0};
    float count = 0;
    for (int i = near.first; i < near.end; ++i) {
      const Hit hit = field.hits[i];
      const float weight =
          hit.kind == Kind::axial && norm(hit.place - pivot.place) < square(field.layout.neighbour_cm()) ? 1 : 0;
      sum = sum + hit.place * weight;
      count += weight;
    }
    field.virtual_hits[field.pivots[k]] = sum * (1 / count);
  });
}

/// Puts on the road the free axial hits within `width_cm` of a circle that leaves the interaction point.
/// In each row they must be in a sector where the circle crosses it on its way out.
WAKELINE_SHARED void attach_by_rows(Search& search, const Arc& arc, float width_cm) {
  const Layout& layout = search.field.layout;
  const Circle leaving = arc.circle.advanced(arc.circle.along({0, 0}));
  const float direction_rad = angle_of(leaving.tangent);
  const auto azimuth_rad = [&](float radius_cm) {
    return direction_rad + std::asin(std::fmin(1.F, std::fmax(-1.F, 0.5F * leaving.curvature * radius_cm)));
  };
  auto& sectors = search.scratch.sectors_by_row;
  Team::each(0, layout.rows, [&](int i) {
    const Row row = search.field.rows[i];
    const float inner = azimuth_rad(row.inner_cm - width_cm);
    const float outer = azimuth_rad(row.outer_cm + width_cm);
    const float margin = std::fmin(0.5F, 3 * width_cm / row.inner_cm);
    const int first = layout.unwrapped_sector(std::fmin(inner, outer) - margin);
    const int count = layout.unwrapped_sector(std::fmax(inner, outer) + margin) - first + 1;
    const std::uint32_t bits = ((1U << (count & 15)) - 1) << layout.wrapped(first);
    sectors[i] = bits | bits >> layout.sectors;
  });
  collect(search, [&](const Hit& hit) {
    return hit.kind == Kind::axial && std::fabs(arc.circle.height(hit.place)) < width_cm &&
           (sectors[hit.row] >> hit.sector & 1) != 0 && search.in_time(hit, arc);
  });
  arrange(search, arc);
}

/// The circle through the interaction point, the seed's virtual hit and the other virtual hit that gives it most tubes.
WAKELINE_SHARED bool pair_virtual_hits(Search& search, int seed, Arc& arc) {
  const Field& field = search.field;
  const Hit pivot = field.hits[seed];
  const Vec2 own = field.virtual_hits[seed];
  const auto in_front = [&](Vec2 place) { return dot(place, own) > std::fabs(cross(place, own)); };
  collect(search, [&](const Hit& hit) { return hit.kind == Kind::axial && in_front(hit.place); });
  Road& road = search.scratch.road;
  Team::each(0, search.road_size, [&](int i) {
    const Hit hit = field.hits[road.unsorted[i]];
    road.x[i] = hit.place.x;
    road.y[i] = hit.place.y;
  });
  Hypothesis best{};
  Team::each(0, search.road_size, [&](int i) {
    const Vec2 other = field.virtual_hits[road.unsorted[i]];
    if (norm(other) == 0 || field.hits[road.unsorted[i]].row == pivot.row) return;
    const bool outer = norm(other) > norm(own);
    const Circle circle = touching({{0, 0}, 0}, {outer ? own : other, 0}, {outer ? other : own, 0});
    if (!(std::fabs(circle.curvature) * length(own) < 2)) return;
    float score = 0;
    for (int j = 0; j < search.road_size; ++j)
      score += std::fmax(0.F, 1 - square(square(circle.height(road.place(j)) / (1.7F * search.radius_cm()))));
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

/// Gives a side to the road's hits: to all, or in a stream to the most that can be of one event.
WAKELINE_SHARED void keep_one_event(const Search& search, const Arc& arc) {
  Road& road = search.scratch.road;
  const auto belongs = [&](int i, float earliest) {
    return !search.is_stream() || (road.time[i] >= earliest && road.time[i] <= earliest + 1.1F * search.drift_ns());
  };
  Hypothesis best{};
  Team::each(0, search.is_stream() ? search.road_size : 0, [&](int i) {
    float count = 0;
    for (int j = 0; j < search.road_size; ++j) count += belongs(j, road.time[i]) ? 1 : 0;
    if (count > best.score) best = {.score = count, .t0_ns = road.time[i]};
  });
  const float earliest = Team::best(best).t0_ns;
  Team::each(0, search.road_size, [&](int i) {
    road.side[i] = static_cast<std::int8_t>(belongs(i, earliest) ? (arc.circle.height(road.place(i)) > 0 ? 1 : -1) : 0);
  });
}

/// Leaves a rough arc, and its tubes on the road.
WAKELINE_SHARED bool find_triplet(Search& search, int seed, Arc& arc) {
  if (!pair_virtual_hits(search, seed, arc)) return false;
  WAKELINE_ROLLED
  for (int pass = 0; pass < 2; ++pass) {
    attach_by_rows(search, arc, (pass == 0 ? 1.8F : 1.35F) * search.radius_cm());
    keep_one_event(search, arc);
    keep_longest_run(search, arc);
    if (arc.axial >= least_arc_hits) fit(search, arc);
    if (arc.axial < least_arc_hits) return false;
  }
  return true;
}

/// Fits the isochrones of a rough arc's tubes, which are `unsorted`, if most of them touch one circle.
WAKELINE_SHARED void sharpen(Search& search, Arc& arc) {
  Road& road = search.scratch.road;
  Arc sharp = arc;
  sharp.rough = false;
  arrange(search, sharp);
  WAKELINE_ROLLED
  for (int attempt = 0; attempt < 2; ++attempt) {
    resolve(search, sharp, 64, attempt);
    settle(search, sharp);
    if (sharp.axial == arc.axial || sharp.axial < least_arc_hits) break;
  }
  if (4 * sharp.axial >= 3 * arc.axial && sharp.axial > 4) {
    sharp.axial = arc.axial;
    arc = sharp;
  } else {
    Team::each(0, search.road_size, [&](int i) { road.side[i] = 0; });
  }
}

}  // namespace wakeline::tracks
