#pragma once

#include "kernels/tracks/finder/search/flight.hpp"
#include "kernels/tracks/finder/search/slot_list.hpp"
#include "kernels/tracks/finder/walk/branch.hpp"
#include "kernels/tracks/finder/walk/seed.hpp"

namespace wakeline::tracks {

/// The pass that has just ended. A walk goes outward, back through its seed, and outward again if it is in doubt.
enum class PassEnd : std::uint8_t { none, outward, back, again };

/// Runs for each slot of a wave between its passes. It keeps the better result, and starts the next pass from the end
/// of the last. After the last it leaves a candidate, or frees the slot.
struct TurnStep {
  /// The way back finds what lies before the seed, so it is preferred even with a somewhat lower score.
  static constexpr float way_back_bonus = 4;
  /// Pointing at the beam, and at the time of another track, may still add this much.
  static constexpr float max_later_gain = 6;
  /// A pass with fewer hits is not worth another.
  static constexpr int min_repeated_hits = 5;

  FinderView view;
  Seed* seeds;
  std::uint32_t* tries;
  WalkPass* passes;
  SlotList doubtful;  ///< It gets the slots that need a third pass.
  PassEnd end;
  bool expects_primaries;

  WAKELINE_HOST_DEVICE TrackState first_state(const TubeTable& table, const Hit& hit, const Seed& seed) const {
    const Wire& wire = view.wires[hit.tube];
    const float distance_cm =
        static_cast<float>(seed.sides[1]) * table.isochrone_cm(table.time_of(hit.time), seed.t0_ns);
    // A barrel is built around the tracks: they cross it between the collisions and its middle.
    const float rise_cm = 0.7F * (wire.z_cm - view.settings.beam.z_cm);
    const float z_cm = wire.skewed ? wire.z_cm : view.settings.beam.z_cm + rise_cm;
    TrackState state{{hit.position - left_of(seed.tangent) * distance_cm, seed.tangent, 0},
                     z_cm,
                     within(rise_cm / view.layout.outer_cm, -0.8F, 0.8F),
                     seed.t0_ns};
    loosen(view, state, false);
    return state;
  }

  WAKELINE_HOST_DEVICE void aim_at_the_collisions(TrackState& state) const {
    const Beam& beam = view.settings.beam;
    const float arc_cm = state.circle.along(beam.position);
    const float variance = square(view.settings.cuts.first_wave_z_cm) + square(beam.length_cm);
    state.update({{0, 0, 0, 1, arc_cm}, beam.z_cm - state.z_cm - arc_cm * state.dip, variance});
  }

  /// Takes a loosened state through the pass's given hits.
  WAKELINE_HOST_DEVICE void start(const TubeTable& table, int seed, const TrackState& state, WalkPass& pass) const {
    Branch branch{state};
    const Hit first = view.hits[seed + pass.hits[0].offset];
    const Hit middle = view.hits[seed + pass.hits[1].offset];
    const Hit last = view.hits[seed + pass.hits[2].offset];
    const WireRow row = WireRow::through(first.position, last.position);
    pass.image.exists = !expects_primaries && first.kind == HitKind::axial && middle.kind == HitKind::axial &&
                        last.kind == HitKind::axial && row.has(middle.position, view.settings.resolution_cm);
    const Vec2 beam = view.settings.beam.position;
    if (pass.image.exists &&
        std::fabs(row.reflected(state.circle).distance(beam)) < std::fabs(state.circle.distance(beam))) {
      branch.state.circle = row.reflected(state.circle);
      for (PathHit& given : pass.hits) given = given.mirrored();
    }
    if (expects_primaries) aim_at_the_collisions(branch.state);
    WAKELINE_ROLLED
    for (PathHit& given : pass.hits) {
      const int hit = seed + given.offset;
      const float along_cm = cross(branch.state, view.wires[view.hits[hit].tube]).along_cm;
      branch.add_gain(branch.take(table, seed, given, along_cm) - view.log_densities[hit]);
      given = branch.last;
    }
    pass.best = branch;
    pass.image.circle = row.reflected(branch.state.circle);
  }

  WAKELINE_HOST_DEVICE void finish(int slot) const {
    Candidate& candidate = view.candidates[slot];
    for (int i = 0; i < candidate.size; ++i) atomic::add(tries[candidate.seed + view.paths[slot].hits[i].offset], 1);
    const bool has_chance = candidate.size >= view.settings.min_tubes &&
                            candidate.score > view.settings.cuts.min_track_score - max_later_gain;
    view.standings[slot] = has_chance ? Standing::pending : Standing::vacant;
    if (!has_chance) return;
    candidate.vertex_score = vertex_score(view, candidate.state);
    candidate.precedence = precedence(view, candidate);
  }

  WAKELINE_HOST_DEVICE void operator()(int slot) const {
    Candidate& candidate = view.candidates[slot];
    WalkPass& pass = passes[slot];
    const int origin = candidate.seed;
    const Hit hit = view.hits[origin];
    const TubeTable table(view, candidate.slice, hit.time);
    TrackState state{};
    if (end == PassEnd::none) {
      const Seed seed = seeds[origin];
      seeds[origin].score = Seed::none;
      state = first_state(table, hit, seed);
      pass.hits = {{{seed.ends[0], seed.sides[0]}, {0, seed.sides[1]}, {seed.ends[1], seed.sides[2]}}};
      pass.starts_late = true;
    } else {
      const Branch& best = pass.best;
      if (end == PassEnd::outward || best.score > pass.score_to_beat) {
        candidate = {candidate.slice, origin, hit.time, best.size, best.state, best.length_cm, best.score};
        candidate.is_whole = !pass.starts_late && !pass.ends_early;
      }
      const float clean_score = view.settings.cuts.clean_score_per_hit * static_cast<float>(candidate.size);
      if (end == PassEnd::again ||
          (end == PassEnd::back && (best.size < min_repeated_hits || candidate.score > clean_score)))
        return finish(slot);
      if (end == PassEnd::back) doubtful.add(slot);
      state = best.state;
      state.reverse();
      loosen(view, state, knows_z(view, state));
      for (PathHit& given : pass.hits) given = given.mirrored();
      pass.starts_late = pass.ends_early;
    }
    pass.score_to_beat =
        end == PassEnd::none ? -INFINITY : candidate.score - (end == PassEnd::outward ? way_back_bonus : 0);
    start(table, origin, state, pass);
  }
};

}  // namespace wakeline::tracks
