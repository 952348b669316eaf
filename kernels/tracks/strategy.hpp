#pragma once

#include "kernels/tracks/clusters.hpp"
#include "kernels/tracks/hough.hpp"
#include "kernels/tracks/triplet.hpp"

/// The order in which each method searches a slice. Long and clean arcs take their hits first.
namespace wakeline::tracks {

struct Pass {
  std::uint8_t mark;  ///< In `tried`, for the hits that need not be seeds again in this pass. Marks rise.
  std::uint8_t last_mark;
  int least_axial;
  float least_density;  ///< The hits, over the number of tubes that the arc runs through.
};

/// Makes the arc run away from the axis.
WAKELINE_HOST_DEVICE void turn_round(const Search& search, Arc& arc) {
  arc.circle = arc.circle.reversed();
  const float first_cm = -arc.last_cm;
  arc.last_cm = -arc.first_cm;
  arc.first_cm = first_cm;
  arc.dip.slope = -arc.dip.slope;
  // The curvature and the offset change sign, and the direction does not.
  arc.covariance[1] = -arc.covariance[1];
  arc.covariance[4] = -arc.covariance[4];
  Road& road = search.scratch.road;
  Team::each(0, search.road_size, [&](int i) { road.side[i] = static_cast<std::int8_t>(-road.side[i]); });
}

/// A particle is taken to run away from the axis. A looper may be on its way back, and then z tells.
WAKELINE_HOST_DEVICE bool runs_backwards(const Search& search, const Arc& arc) {
  const float vertex_cm = arc.circle.along({0, 0});
  if (arc.dip.hits < 5 || !can_loop(search, arc) || std::fabs(arc.dip.slope) < 3 * arc.dip.slope_sigma)
    return vertex_cm > 0;
  const float turn_cm = 2 * pi * arc.circle.radius_cm();
  const float behind = std::fabs(arc.dip.at(vertex_cm > 0 ? vertex_cm - turn_cm : vertex_cm));
  const float ahead = std::fabs(arc.dip.at(vertex_cm > 0 ? vertex_cm : vertex_cm + turn_cm));
  const float doubt = 3 * search.pitch_cm();
  return vertex_cm > 0 ? ahead < behind + doubt : ahead + doubt < behind;
}

/// Gives the arc the next slot, and the hits on the road that fit, or all of them.
WAKELINE_HOST_DEVICE void take_road(Search& search, Arc& arc, bool whole_road) {
  const Road& road = search.scratch.road;
  const int slot = search.window.first_slot + search.arc_count;
  Team::each(0, search.road_size, [&](int i) {
    if (whole_road || road.side[i] != 0) search.field.owners[road.hit[i]] = owner_code(slot, road.side[i]);
  });
  arc.leader = search.arc_count;
  arc.near = search.near;
  Team::store(search.arc(search.arc_count++), arc);
}

/// The same for an arc with its dip, which also settles its direction and takes the crossings that fit.
WAKELINE_SHARED void claim(Search& search, Arc& arc, bool whole_road, int crossings) {
  const bool backwards = runs_backwards(search, arc);
  const int slot = search.window.first_slot + search.arc_count;
  Team::each(0, crossings, [&](int i) {
    const Crossing& crossing = search.scratch.crossings[i];
    if (!(std::fabs(pull(crossing, arc.dip)) < stereo_gate)) return;
    const int side = (distance_cm(crossing, arc.dip) > 0) != backwards ? 1 : -1;
    search.field.owners[crossing.hit] = owner_code(slot, arc.rough ? 0 : side);
  });
  if (backwards) turn_round(search, arc);
  arc.looper = arc.last_cm - arc.first_cm > 4.F * arc.circle.radius_cm();
  take_road(search, arc, whole_road);
}

/// Fails if the arc has too few hits even with its crossings.
WAKELINE_HOST_DEVICE bool claim_with_dip(Search& search, Arc& arc, bool whole_road) {
  const int crossings = find_dip(search, arc);
  if (arc.axial + arc.dip.hits < 6) return false;
  claim(search, arc, whole_road, crossings);
  return true;
}

/// Whether the hits on the road make an arc for this pass and this slice.
WAKELINE_HOST_DEVICE bool is_good(const Search& search, const Arc& arc, const Pass& pass) {
  if (arc.axial < pass.least_axial) return false;

  // An arc with no hit in this slice may go on beyond its window. It is left to the next round.
  const Road& road = search.scratch.road;
  if (search.window.round == 0 &&
      Team::count(0, search.road_size, [&](int i) { return road.side[i] != 0 && search.is_own(road.hit[i]); }) == 0)
    return false;
  const float mean_chord_cm = 0.5F * pi * search.radius_cm();
  return static_cast<float>(arc.axial) * mean_chord_cm >=
         pass.least_density * passage(search, arc.circle, arc.first_cm, arc.last_cm).axial_cm;
}

template <Method method>
WAKELINE_HOST_DEVICE bool find_arc(Search& search, int seed, const Pass& pass, Arc& arc) {
  const Hit hit = search.field.hits[seed];
  search.near = search.range_around(hit);
  if constexpr (method == Method::triplet) return find_triplet(search, seed, arc);
  if (!start_at(search, hit, arc)) return false;
  if constexpr (method == Method::combined) {
    arrange(search, arc);
  } else {
    if (!hough_seed(search, hit, arc, method == Method::line_hough)) return false;
    gather(search, arc);
  }
  follow(search, arc, pass.mark % 8);
  return arc.axial >= least_arc_hits;
}

/// Calls `work` for each hit of the slice that passes `test` when its turn comes.
template <class Test, class Work>
WAKELINE_HOST_DEVICE void each_seed(const Search& search, std::uint8_t mark, Test test, Work work) {
  WAKELINE_ROLLED
  for (int next = search.window.own_first; next < search.window.own_end;) {
    const int i = next + Team::lane();
    const std::uint32_t votes =
        Team::ballot(i < search.window.own_end && search.is_free(i) && search.field.tried[i] < mark && test(i));
    const int skipped = votes == 0 ? Team::size - 1 : Team::first_of(votes);
    if (votes != 0) work(next + skipped);
    next += skipped + 1;
  }
}

template <Method method>
WAKELINE_HOST_DEVICE void search_pass(Search& search, const Pass& pass) {
  const Field& field = search.field;
  const auto is_seed = [&](int i) {
    return method == Method::triplet ? norm(field.virtual_hits[i]) > 0 : field.hits[i].kind == Kind::axial;
  };
  each_seed(search, pass.mark, is_seed, [&](int seed) {
    if constexpr (method != Method::triplet) Team::fall_in_step();
    Arc arc{};
    // Only the combined method draws other hypotheses in each pass. The others would fail in the same way again.
    if (!find_arc<method>(search, seed, pass, arc))
      return Team::store(field.tried[seed], method == Method::combined ? pass.mark : pass.last_mark);
    const bool off_axis =
        method != Method::combined && !arc.primary && std::fabs(arc.circle.distance({0, 0})) > 3 * search.pitch_cm();
    if (!off_axis && is_good(search, arc, pass)) {
      if constexpr (method == Method::triplet) return take_road(search, arc, !field.settings.use_isochrones);
      if (claim_with_dip(search, arc, false)) return;
    }
    const Road& road = search.scratch.road;
    Team::each(0, search.road_size, [&](int i) {
      if (road.side[i] != 0) field.tried[road.hit[i]] = off_axis ? pass.last_mark : pass.mark;
    });
  });
}

WAKELINE_HOST_DEVICE int distinct_tubes(const Search& search) {
  const auto& members = search.scratch.road.unsorted;
  return Team::count(0, search.road_size, [&](int k) {
    bool first = search.field.hits[members[k]].kind != Kind::point;
    WAKELINE_ROLLED
    for (int j = 0; j < k && first; ++j)
      first = search.field.hits[members[j]].kind == Kind::point ||
              search.field.hits[members[j]].tube != search.field.hits[members[k]].tube;
    return first;
  });
}

/// A cluster of free hits goes to the track that it clings to, or becomes a rough track of its own.
WAKELINE_SHARED void search_clusters(Search& search, std::uint8_t mark) {
  const Field& field = search.field;
  each_seed(
      search, mark, [&](int i) { return field.hits[i].kind != Kind::point; },
      [&](int seed) {
        search.near = search.range_around(field.hits[seed]);
        grow_cluster(search, seed, mark);
        if (search.road_size < 2) return;
        const auto& members = search.scratch.road.unsorted;
        const int own = Team::count(0, search.road_size, [&](int k) { return search.is_own(members[k]); });
        if (search.window.round == 0 && 2 * own <= search.road_size) return;
        Arc arc = time_cluster(search, field.hits[seed]);
        const bool enough = distinct_tubes(search) >= field.settings.least_tubes;
        const Contact contact = closest_contact(search, arc);
        const bool soft = contact.score > 0 && (search.arc(contact.slot).looper || search.arc(contact.slot).rough);
        const float share = soft ? 0.1F : (enough ? 0.7F : 0.3F);
        if (static_cast<float>(contact.score) >= share * static_cast<float>(search.road_size)) {
          Team::each(0, search.road_size,
                     [&](int k) { field.owners[members[k]] = owner_code(search.window.first_slot + contact.slot, 0); });
        } else if (enough && Team::count(0, search.road_size,
                                         [&](int k) { return !search.in_time(field.hits[members[k]], arc); }) == 0) {
          fit_cluster(search, arc);
          claim(search, arc, true, 0);
        }
      });
}

/// Hands the hits of joined arcs to their leaders, and frees those of tracks with too few tubes.
WAKELINE_SHARED Tally close_tracks(Search& search) {
  const Field& field = search.field;
  const Window& window = search.window;
  Team::each(window.first, window.end, [&](int i) {
    const int slot = field.owners[i] / 4 - window.first_slot;
    if (!search.is_free(i) && slot >= 0 && slot < search.arc_count && search.arc(slot).leader != slot)
      field.owners[i] = owner_code(window.first_slot + search.arc(slot).leader, 0);
  });
  Tally tally{search.arc_count, 0, 0};
  WAKELINE_ROLLED
  for (int slot = 0; slot < search.arc_count; ++slot) {
    const auto is_member = [&](int i) { return field.owners[i] >> 2 == window.first_slot + slot; };
    int hits = search.arc(slot).leader == slot ? Team::count(window.first, window.end, is_member) : 0;
    if (hits > 0 && (search.arc(slot).axial < 3 * field.settings.least_tubes || search.arc(slot).rough)) {
      search.road_size = Team::select(window.first, window.end, Road::room, is_member,
                                      [&](int i, int place) { search.scratch.road.unsorted[place] = i; });
      if (distinct_tubes(search) < field.settings.least_tubes) hits = 0;
      Team::each(window.first, hits == 0 ? window.end : 0, [&](int i) {
        if (is_member(i)) field.owners[i] = unowned;
      });
    }
    Team::store(search.arc(slot).hits, hits);
    tally.tracks += hits > 0 ? 1 : 0;
    tally.members += hits;
  }
  return tally;
}

}  // namespace wakeline::tracks
