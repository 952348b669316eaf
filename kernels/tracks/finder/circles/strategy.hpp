#pragma once

#include "kernels/tracks/finder/circles/hough.hpp"
#include "kernels/tracks/finder/circles/joining.hpp"
#include "kernels/tracks/finder/circles/triplet.hpp"

/// The order in which each method searches a slice. Long and clean arcs take their hits first.
namespace wakeline::tracks {

/// An arc may miss the axis by so many pitches, as a soft primary's does after its loss of energy. The seeds of these
/// finders are too poor for what lies further off.
inline constexpr float max_beam_miss = 5;

struct Pass {
  std::uint8_t mark;  ///< Hits that need not be seeds again in this pass get this mark in `tried`. Marks rise.
  std::uint8_t last_mark;
  int min_axial;
  float min_density;  ///< The hits, over the number of tubes that the arc runs through.
};

/// Gives the arc the next slot, and the hits on the road that fit, or all of them.
WAKELINE_HOST_DEVICE void take_road(SliceSearch& search, Arc& arc, bool whole_road) {
  const Road& road = search.scratch.road;
  const int slot = search.range.first_arc + search.arc_count;
  Team::each(0, search.road_size, [&](int i) {
    if (whole_road || road.side[i] != 0) search.view.arc_owners[road.hit[i]] = owner_code(slot, road.side[i]);
  });
  // The stage of the dips keeps the tubes that the first has listed.
  if (arc.axial_hits.end == 0)
    arc.axial_hits =
        search.list_hits(search.road_size, [&](int i) { return whole_road || road.side[i] != 0 ? road.hit[i] : -1; });
  arc.leader = search.arc_count;
  arc.near = search.near;
  Team::store(search.arc(search.arc_count++), arc);
}

/// Finds the dip and claims the hits. It fails if the arc has too few hits even with its stereo hits.
WAKELINE_HOST_DEVICE bool claim_with_dip(SliceSearch& search, Arc& arc, bool whole_road) {
  const int stereo_hits = find_dip(search, arc);
  if (arc.axial + arc.dip.hits < 6) return false;
  const int slot = search.range.first_arc + search.arc_count;
  arc.stereo_hits = search.list_hits(stereo_hits, [&](int i) {
    const StereoHit& stereo_hit = search.scratch.stereo_hits[i];
    if (!(std::fabs(pull(stereo_hit, arc.dip)) < stereo_gate)) return -1;
    search.view.arc_owners[stereo_hit.hit] = owner_code(slot, distance_cm(stereo_hit, arc.dip) > 0 ? 1 : -1);
    return stereo_hit.hit;
  });
  take_road(search, arc, whole_road);
  return true;
}

/// Whether the hits on the road make an arc for this pass and this slice.
WAKELINE_HOST_DEVICE bool is_good(const SliceSearch& search, const Arc& arc, const Pass& pass) {
  if (arc.axial < pass.min_axial) return false;

  // An arc with no hit in this slice may go on beyond its range. It is left to the next round.
  const Road& road = search.scratch.road;
  if (search.range.round == 0 &&
      Team::count(0, search.road_size, [&](int i) { return road.side[i] != 0 && search.range.owns(road.hit[i]); }) == 0)
    return false;
  const float mean_chord_cm = 0.5F * pi * search.radius_cm();
  return static_cast<float>(arc.axial) * mean_chord_cm >=
         pass.min_density * path_lengths(search, arc.circle, arc.first_cm, arc.last_cm).axial_cm;
}

template <Method method>
WAKELINE_HOST_DEVICE bool find_arc(SliceSearch& search, int seed, const Pass& pass, Arc& arc) {
  const Hit hit = search.view.hits[seed];
  search.near = search.range_around(hit);
  if constexpr (method == Method::triplet) return find_triplet(search, seed, arc);
  if (!start_at(search, hit, arc) || !hough_seed(search, hit, arc, method == Method::line_hough)) return false;
  gather(search, arc);
  follow(search, arc, pass.mark % 8);
  return arc.axial >= min_arc_hits;
}

/// Calls `work` for each hit of the slice that passes `test` when its turn comes.
template <class Test, class Work>
WAKELINE_HOST_DEVICE void each_seed(const SliceSearch& search, std::uint8_t mark, Test test, Work work) {
  WAKELINE_ROLLED
  for (int next = search.range.own_first; next < search.range.own_end;) {
    const int i = next + Team::lane();
    const std::uint32_t votes =
        Team::ballot(i < search.range.own_end && search.is_free(i) && search.view.tried[i] < mark && test(i));
    const int skipped = votes == 0 ? Team::size - 1 : Team::first_of(votes);
    if (votes != 0) work(next + skipped);
    next += skipped + 1;
  }
}

template <Method method>
WAKELINE_HOST_DEVICE void search_pass(SliceSearch& search, const Pass& pass) {
  const CircleView& view = search.view;
  const auto is_seed = [&](int i) {
    return method == Method::triplet ? norm(view.virtual_hits[i]) > 0 : view.hits[i].kind == HitKind::axial;
  };
  each_seed(search, pass.mark, is_seed, [&](int seed) {
    if constexpr (method != Method::triplet) Team::sync_block();
    Arc arc{};
    // It would fail in the same way in a later pass.
    if (!find_arc<method>(search, seed, pass, arc)) return Team::store(view.tried[seed], pass.last_mark);
    const bool off_axis = !arc.primary && std::fabs(arc.circle.distance({0, 0})) > max_beam_miss * search.pitch_cm();
    if (!off_axis && is_good(search, arc, pass)) {
      if constexpr (method == Method::triplet) return take_road(search, arc, !view.settings.use_isochrones);
      if (claim_with_dip(search, arc, false)) return;
    }
    const Road& road = search.scratch.road;
    Team::each(0, search.road_size, [&](int i) {
      if (road.side[i] != 0) view.tried[road.hit[i]] = off_axis ? pass.last_mark : pass.mark;
    });
  });
}

}  // namespace wakeline::tracks
