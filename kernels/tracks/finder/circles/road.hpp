#pragma once

#include "kernels/tracks/finder/circles/slice_search.hpp"

/// Collecting the hits along a circle, and choosing those that follow each other without a break.
namespace wakeline::tracks {

WAKELINE_HOST_DEVICE void update_isochrones(const SliceSearch& search, const Arc& arc) {
  Road& road = search.scratch.road;
  Team::each(0, search.road_size,
             [&](int i) { road.isochrone[i] = road.is_point[i] ? 0 : search.isochrone_cm(road.time[i], arc.t0_ns); });
}

/// Fills the road with its `unsorted` hits, in order along the arc's circle.
WAKELINE_OUTLINED void arrange(const SliceSearch& search, const Arc& arc) {
  Road& road = search.scratch.road;
  const int size = search.road_size;
  Team::each(0, size, [&](int i) {
    const float along = arc.circle.along(search.view.hits[road.unsorted[i]].position);
    road.key[i] = std::fabs(along) < 1e9F ? along : 0;
  });
  Team::each(0, size, [&](int i) {
    const Hit hit = search.view.hits[road.unsorted[i]];
    const float key = road.key[i];
    constexpr int level = 1 << 16;
    int counts = 0;
    WAKELINE_SIMD_SUM(counts)
    for (int j = 0; j < size; ++j) counts += (road.key[j] < key ? 1 : 0) + (road.key[j] == key ? level : 0);
    int rank = counts % level;
    float on_tube = 1;
    WAKELINE_ROLLED
    for (int j = 0; counts >= 2 * level && j < size; ++j) {
      if (j == i || road.key[j] != key) continue;
      rank += j < i ? 1 : 0;
      on_tube += search.view.hits[road.unsorted[j]].tube == hit.tube ? 1 : 0;
    }
    road.weight[rank] = on_tube > max_on_tube ? 0 : 1 / on_tube;
    road.x[rank] = hit.position.x;
    road.y[rank] = hit.position.y;
    road.time[rank] = search.time_of(hit, arc);
    road.along[rank] = road.key[i];
    road.hit[rank] = road.unsorted[i];
    road.is_point[rank] = hit.kind == HitKind::point;
  });
  update_isochrones(search, arc);
}

/// Lists in `unsorted` the free hits near the seed that pass a test.
template <class Test>
WAKELINE_HOST_DEVICE void collect(SliceSearch& search, Test test) {
  // Each thread fetches its next hit before it tests this one.
  Hit next{};
  std::int32_t next_owner = 0;
  const auto fetch = [&](int i) {
    next = search.whole_hit(std::min(i, search.range.end - 1));
    next_owner = search.view.arc_owners[std::min(i, search.range.end - 1)];
  };
  fetch(search.near.first + Team::lane());
  search.road_size = Team::select(
      search.near.first, search.near.end, Road::capacity,
      [&](int i) {
        const Hit hit = next;
        const bool is_free = next_owner == unowned;
        fetch(i + Team::size);
        return is_free && test(hit);
      },
      [&](int i, int position) { search.scratch.road.unsorted[position] = i; });
}

/// How far a place is past the ends of an arc.
WAKELINE_HOST_DEVICE float beyond_cm(const Arc& arc, float along_cm) {
  return std::fmax(0.F, std::fmax(arc.first_cm - along_cm, along_cm - arc.last_cm));
}

/// Takes the axial hits and the points along an arc, and in a widening funnel past its ends.
WAKELINE_OUTLINED void gather(SliceSearch& search, const Arc& arc) {
  const float width = search.radius_cm() + 0.2F * search.pitch_cm();
  const float widest = width + 2.F * search.pitch_cm();
  const float reach = 26.F * search.pitch_cm();
  collect(search, [&](const Hit& hit) {
    const float off = std::fabs(arc.circle.height(hit.position));
    if (hit.kind == HitKind::skewed || off > widest || !search.in_time(hit, arc)) return false;
    const float beyond = beyond_cm(arc, arc.circle.along(hit.position));
    if (hit.kind == HitKind::point) return beyond < 2 * reach && off < width;
    return beyond < reach && off < width + 0.18F * beyond;
  });
  arrange(search, arc);
}

/// The lengths of a stretch of a circle that run through axial tubes, and through no tubes.
struct PathLengths {
  float axial_cm;
  float empty_cm;
};

WAKELINE_OUTLINED PathLengths path_lengths(const SliceSearch& search, const Circle& circle, float from_cm,
                                           float to_cm) {
  constexpr int samples = 32;
  const float step = (to_cm - from_cm) / samples;
  int counts = 0;
  Team::each(0, samples, [&](int i) {
    const int index =
        search.view.layout.acceptance_index(circle.advanced(from_cm + (static_cast<float>(i) + 0.5F) * step).point);
    const Acceptance acceptance = index < 0 ? Acceptance::none : search.view.acceptance[index];
    counts += acceptance == Acceptance::axial ? 1 : (acceptance == Acceptance::none ? 256 : 0);
  });
  counts = Team::sum(counts);
  return {static_cast<float>(counts & 255) * step, static_cast<float>(counts >> 8) * step};
}

struct HitRun {
  int first, last, hits;
};

/// Of the tubes that fit, the longest run in which the circle passes through few silent tubes and little space.
/// A hit or two beyond a long gap would fit by chance, and are left out.
WAKELINE_HOST_DEVICE HitRun longest_run(const SliceSearch& search, const Arc& arc) {
  Road& road = search.scratch.road;
  auto& fitting = road.fitting;
  const int count = Team::select(
      0, search.road_size, Road::capacity, [&](int i) { return road.side[i] != 0 && !road.is_point[i]; },
      [&](int i, int position) { fitting[position] = static_cast<std::uint8_t>(i); });
  const auto along = [&](int k) { return road.along[fitting[k]]; };
  HitRun best{0, -1, 0};
  HitRun run = best;
  int first = 0;
  WAKELINE_ROLLED
  for (int next = 1; next <= count;) {
    const int k = next + Team::lane();
    const std::uint32_t ends =
        Team::ballot(k == count || (k < count && along(k) - along(k - 1) > 3.3F * search.pitch_cm()));
    next += ends == 0 ? Team::size : Team::first_of(ends);
    if (ends == 0) continue;
    const HitRun island{fitting[first], fitting[next - 1], next - first};
    if (island.hits >= 3 || run.hits == 0)
      run = run.hits < 3 ? island : HitRun{run.first, island.last, run.hits + island.hits};
    if (run.hits > best.hits) best = run;
    if (next == count) break;
    const PathLengths gap = path_lengths(search, arc.circle, along(next - 1), along(next));
    // The triplet finder's circles come from the beam, so they are sure across a longer gap.
    const float max_empty = search.view.settings.method == Method::triplet ? 16 : 9;
    if (gap.axial_cm > 4.F * search.pitch_cm() || gap.empty_cm > max_empty * search.pitch_cm()) run.hits = 0;
    first = next++;
  }
  return best;
}

/// Takes the side from the hits outside the longest run, and sets the arc's ends.
WAKELINE_OUTLINED void keep_longest_run(const SliceSearch& search, Arc& arc) {
  Road& road = search.scratch.road;
  const HitRun best = longest_run(search, arc);
  arc.axial = best.hits;
  if (best.hits == 0) return;
  arc.first_cm = road.along[best.first];
  arc.last_cm = road.along[best.last];
  Team::sync();
  // Points count only on the way from the axis.
  const bool outward = norm(road.position(best.first)) < norm(road.position(best.last));
  const float vertex_cm = arc.circle.along({0, 0});
  Team::each(0, search.road_size, [&](int i) {
    const bool inside =
        outward ? road.along[i] > vertex_cm && i < best.last : road.along[i] < vertex_cm && i > best.first;
    if (road.is_point[i] ? !inside : i < best.first || i > best.last) road.side[i] = 0;
  });
}

}  // namespace wakeline::tracks
