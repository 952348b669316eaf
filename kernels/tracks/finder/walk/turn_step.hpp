#pragma once

#include "kernels/tracks/finder/search/flight.hpp"
#include "kernels/tracks/finder/search/slot_list.hpp"
#include "kernels/tracks/finder/walk/branch.hpp"
#include "kernels/tracks/finder/walk/seed.hpp"

namespace wakeline::tracks {

/// The pass that has just ended. A walk goes outward, back through its seed, and outward again if it is in doubt.
enum class PassEnd : std::uint8_t { none, outward, back, again };

WAKELINE_HOST_DEVICE bool is_last(PassEnd end, const WalkEffort& effort) {
  return static_cast<int>(end) == effort.passes;
}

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
  SlotList going_on;  ///< After a pass, it gets the slots that need another.
  PassEnd end;
  WalkEffort effort;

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

  /// Where the first hits lie in one straight row, the pass follows the image that is nearer to the beam, and the
  /// other.
  WAKELINE_HOST_DEVICE bool choose_image(int seed, WireRow& row, Circle& circle, Path& path) const {
    const Hit first = view.hits[seed + path.hits[0].offset];
    const Hit middle = view.hits[seed + path.hits[1].offset];
    const Hit last = view.hits[seed + path.hits[2].offset];
    row = WireRow::through(first.position, last.position);
    if (first.kind != HitKind::axial || middle.kind != HitKind::axial || last.kind != HitKind::axial ||
        !row.has(middle.position, view.settings.resolution_cm))
      return false;
    const Vec2 beam = view.settings.beam.position;
    if (std::fabs(row.reflected(circle).distance(beam)) < std::fabs(circle.distance(beam))) {
      circle = row.reflected(circle);
      for (int i = 0; i < min_given_hits; ++i) path.hits[i] = path.hits[i].mirrored();
    }
    return true;
  }

  /// Takes a loosened state through the first three hits of the pass's path, and on through up to so many while they
  /// leave no doubt. That costs a small part of searching for them again.
  WAKELINE_HOST_DEVICE void start(const TubeTable& table, int seed, const TrackState& state, int max_hits,
                                  WalkPass& pass) const {
    const FinderCuts& cuts = view.settings.cuts;
    Branch branch{state};
    WireRow row{};
    pass.image.exists = !effort.expects_primaries && max_hits == min_given_hits &&
                        choose_image(seed, row, branch.state.circle, pass.path);
    if (effort.expects_primaries) aim_at_the_collisions(branch.state);
    float earlier_fit = 0;
    WAKELINE_ROLLED
    for (int i = 0; i < max_hits; ++i) {
      const PathHit given = pass.path.hits[i];
      const int hit = seed + given.offset;
      const float log_density = view.log_densities[hit];
      const float along_cm = cross(branch.state, view.wires[view.hits[hit].tube]).along_cm;
      Branch next = branch;
      const float fit = next.take(table, seed, given, along_cm);
      const bool may_skip_a_tube =
          along_cm > cuts.min_skipping_step * view.pitch_cm() && earlier_fit < cuts.min_long_step_fit;
      if (i >= min_given_hits && (may_skip_a_tube || !(fit > cuts.min_retraced_fit))) break;
      earlier_fit = static_cast<float>(given.gain) * PathHit::score_unit + log_density;
      branch = next;
      branch.add_gain(fit - log_density);
      pass.path.hits[i] = branch.last;
    }
    pass.best = branch;
    pass.image.circle = row.reflected(branch.state.circle);
  }

  /// Puts a path's hits as a track that runs the other way meets them.
  WAKELINE_HOST_DEVICE static void reverse(Path& path, int size) {
    for (int first = 0, last = size - 1; first <= last; ++first, --last) {
      const PathHit moved = path.hits[first];
      path.hits[first] = path.hits[last].mirrored();
      path.hits[last] = moved.mirrored();
    }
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
    int given_hits = min_given_hits;
    if (end == PassEnd::none) {
      const Seed seed = seeds[origin];
      seeds[origin].score = Seed::none;
      candidate.time_ns = hit.time;
      state = first_state(table, hit, seed);
      pass.path.hits[0] = {seed.ends[0], seed.sides[0]};
      pass.path.hits[1] = {0, seed.sides[1]};
      pass.path.hits[2] = {seed.ends[1], seed.sides[2]};
      pass.starts_late = true;
    } else {
      const FinderCuts& cuts = view.settings.cuts;
      const Branch& best = pass.best;
      const int size = best.size;
      if (end == PassEnd::outward && pass.ends_early && effort.expects_primaries) {
        view.standings[slot] = Standing::vacant;
        return;
      }
      if (end == PassEnd::outward || best.score > candidate.score - (end == PassEnd::back ? way_back_bonus : 0)) {
        candidate = {candidate.slice, origin, hit.time, size, best.state, best.length_cm, best.score};
        candidate.is_whole = !pass.starts_late && !pass.ends_early;
        view.paths[slot] = pass.path;
      }
      const float clean_score = cuts.clean_score_per_hit * static_cast<float>(candidate.size);
      if (is_last(end, effort) || (end == PassEnd::back && (size < min_repeated_hits || candidate.score > clean_score)))
        return finish(slot);
      state = best.state;
      state.reverse();
      loosen(view, state, knows_z(view, state));
      reverse(pass.path, size);
      if (effort.is_quick && size >= cuts.min_retraced_hits) given_hits = size - cuts.unretraced_hits;
      pass.starts_late = pass.ends_early;
    }
    if (end != PassEnd::none) going_on.add(slot);
    start(table, origin, state, given_hits, pass);
  }
};

}  // namespace wakeline::tracks
