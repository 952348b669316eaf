#pragma once

#include "kernels/tracks/finder/circles/stereo.hpp"
#include "kernels/tracks/finder/search/hit_filter.hpp"

/// Hands the arcs over as candidates, to the fit and the test against noise that all finders share.
namespace wakeline::tracks {

/// Lists the tubes of a leading arc and of those that were joined to it, with their places along it.
WAKELINE_HOST_DEVICE void list_members(SliceSearch& search, int leader) {
  const CircleView& view = search.view;
  const Arc& arc = search.arc(leader);
  Road& road = search.scratch.road;
  const auto own_slot = [&](int hit) { return slot_of(view.arc_owners[hit]) - search.range.first_arc; };
  search.road_size = 0;
  WAKELINE_ROLLED
  for (int start = 0; start < search.arc_count; start += Team::size) {
    const int slot = start + Team::lane();
    const bool is_member = slot < search.arc_count && search.arc(slot).leader == leader;
    for (std::uint32_t left = Team::ballot(is_member); left != 0; left &= left - 1) {
      const Arc& member = search.arc(start + Team::first_of(left));
      search.add_to_road(member.axial_hits);
      search.add_to_road(member.stereo_hits);
    }
  }
  Team::each(0, search.road_size, [&](int i) {
    const Hit hit = view.hits[road.hit[i]];
    const Wire& wire = search.wire(hit);
    const Vec2 place = wire.skewed ? wire.at(cross_wire(arc.circle, wire).z_cm) : hit.position;
    const float along = arc.circle.along(place);
    road.key[i] = std::fabs(along) < 1e9F ? along : 0;
    // A joined arc may run the other way.
    const Circle& own = search.arc(own_slot(road.hit[i])).circle;
    const bool is_reversed = dot(arc.circle.advanced(arc.circle.along(own.point)).tangent, own.tangent) < 0;
    road.side[i] = static_cast<std::int8_t>(side_of(view.arc_owners[road.hit[i]]) * (is_reversed ? -1 : 1));
  });
}

WAKELINE_HOST_DEVICE void adopt(SliceSearch& search, int slice, int leader, int slot) {
  const CircleView& view = search.view;
  const Arc& arc = search.arc(leader);
  const Road& road = search.scratch.road;
  const int size = search.road_size < max_path_hits ? search.road_size : max_path_hits;
  const int seed = road.hit[0];
  // A path that ends nearest to the beam saves the fit a sweep.
  const bool inward = arc.circle.along(view.settings.beam.position) < 0;
  float first_cm = 1e9F;
  float last_cm = -1e9F;
  Team::each(0, search.road_size, [&](int i) {
    int rank = 0;
    for (int j = 0; j < search.road_size; ++j)
      rank += road.key[j] < road.key[i] || (road.key[j] == road.key[i] && j < i) ? 1 : 0;
    view.owners[road.hit[i]] = owner_code(slot, 0);
    if (rank >= size) return;
    const PathHit hit{static_cast<std::int16_t>(road.hit[i] - seed), road.side[i]};
    view.paths[slot].hits[inward ? size - 1 - rank : rank] = inward ? hit.mirrored() : hit;
    first_cm = smaller(first_cm, road.key[i]);
    last_cm = larger(last_cm, road.key[i]);
  });
  first_cm = Team::min(first_cm);
  last_cm = Team::max(last_cm);

  const bool has_dip = arc.dip.hits > 0;
  const float end_cm = inward ? first_cm : last_cm;
  TrackState state{arc.circle.advanced(end_cm), has_dip ? arc.dip.at(end_cm) : view.settings.beam.z_cm,
                   has_dip ? arc.dip.slope : 0, arc.t0_ns};
  if (inward) state.reverse();
  loosen(view, state, false);
  state.covariance(parameter::t0, parameter::t0) = square(arc.t0_sigma_ns);
  Team::store(view.candidates[slot], Candidate{.slice = slice,
                                               .seed = seed,
                                               .time_ns = arc.time_ns,
                                               .size = size,
                                               .state = state,
                                               .length_cm = last_cm - first_cm,
                                               .leader_rank = bid_of(0, 0, slot),
                                               .continuation = no_slot,
                                               .rough = arc.rough});
  Team::store(view.standings[slot], Standing::accepted);
}

WAKELINE_OUTLINED void adopt_arcs(SliceSearch& search, int slice) {
  int used = 0;
  WAKELINE_ROLLED
  for (int leader = 0; leader < search.arc_count && used < search.range.slots; ++leader) {
    if (search.arc(leader).leader != leader) continue;
    list_members(search, leader);
    if (search.road_size >= min_arc_hits) adopt(search, slice, leader, search.range.first_slot + used++);
  }
  Team::store(search.view.slice_counts[slice].slots, used);
}

}  // namespace wakeline::tracks
