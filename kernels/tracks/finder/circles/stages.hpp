#pragma once

#include "kernels/tracks/finder/circles/adoption.hpp"
#include "kernels/tracks/finder/circles/search_step.hpp"
#include "kernels/tracks/finder/circles/strategy.hpp"

/// The stages in which a slice is searched. On a GPU each is a kernel.
namespace wakeline::tracks {

/// Puts the hits of a slot on the road, with nothing but their sides, and returns its arc.
WAKELINE_HOST_DEVICE Arc load_arc(SliceSearch& search, int slot) {
  const Arc arc = search.arc(slot);
  Road& road = search.scratch.road;
  search.near = arc.near;
  search.road_size = 0;
  search.add_to_road(arc.axial_hits);
  Team::each(0, search.road_size, [&](int i) {
    road.unsorted[i] = road.hit[i];
    road.side[i] = static_cast<std::int8_t>(side_of(search.view.arc_owners[road.hit[i]]));
    road.is_point[i] = false;
  });
  return arc;
}

/// Writes only what the fit of the isochrones changes, so that the rest need not stay in a GPU's registers meanwhile.
WAKELINE_HOST_DEVICE void store_refit(SliceSearch& search, int slot, const Arc& arc) {
  const Road& road = search.scratch.road;
  Team::each(0, search.road_size, [&](int i) {
    search.view.arc_owners[road.hit[i]] = owner_code(search.range.first_arc + slot, road.side[i]);
  });
  ++search.arc_count;
  if (Team::lane() != 0) return;
  Arc& stored = search.arc(slot);
  stored.circle = arc.circle;
  stored.first_cm = arc.first_cm;
  stored.last_cm = arc.last_cm;
  stored.t0_ns = arc.t0_ns;
  stored.t0_sigma_ns = arc.t0_sigma_ns;
  stored.primary = arc.primary;
  stored.rough = arc.rough;
}

/// Takes the arcs of the stage before, and gives each a slot again or frees its hits.
template <Stage stage>
WAKELINE_HOST_DEVICE void refit_arcs(SliceSearch& search, int count) {
  WAKELINE_ROLLED
  for (int slot = 0; slot < count; ++slot) {
    Arc arc = load_arc(search, slot);
    if constexpr (stage == Stage::isochrones) {
      refit_isochrones(search, arc);
      store_refit(search, slot, arc);
    } else if (!claim_with_dip(search, arc, true)) {
      Team::each(0, search.road_size, [&](int i) { search.view.arc_owners[search.scratch.road.hit[i]] = unowned; });
    }
  }
}

template <Method method, Stage stage>
WAKELINE_HOST_DEVICE void search_slice(const CircleView& view, int index, Scratch& scratch) {
  SliceSearch search{view, view.ranges[index], scratch};
  const auto mark = [&](int pass) { return static_cast<std::uint8_t>(8 * search.range.round + pass + 1); };
  if constexpr (stage == Stage::arcs) {
    WAKELINE_ROLLED
    for (int pass = 0; pass < 3; ++pass) {
      const int min_axial = pass == 0 ? 16 : (pass == 1 ? 7 : 5);
      search_pass<method>(search, {mark(pass), mark(2), min_axial, pass == 0 ? 0.8F : 0.75F});
    }
  } else {
    search.listed_hits = view.arc_counts[index].listed_hits;
    refit_arcs<stage>(search, view.arc_counts[index].arcs);
  }
  if constexpr (method == Method::triplet && stage != Stage::dips) {
    Team::store(view.arc_counts[index], ArcCounts{search.arc_count, search.listed_hits});
  } else {
    join_arcs(search);
    adopt_arcs(search, index);
  }
}

}  // namespace wakeline::tracks
