#pragma once

#include "kernels/tracks/finder/search/hit_filter.hpp"
#include "kernels/tracks/finder/search/outlook.hpp"
#include "kernels/tracks/finder/search/wire_row.hpp"

/// A walk is a combinatorial Kalman filter that steps from tube to tube, after Mankel, "A concurrent track evolution
/// algorithm for pattern recognition in the HERA-B main tracking system" (1997). It makes two or three passes over its
/// track. A pass starts from three hits or more, and goes on as far as the score rises.
namespace wakeline::tracks {

inline constexpr int max_branches = 4;
inline constexpr int min_given_hits = 3;

/// How closely the walks of a wave search.
struct WalkEffort {
  int branches;  ///< It is 2 or `max_branches`.
  int passes;    ///< A walk makes two passes, or up to three.
  /// A quick walk keeps fewer branches, looks less far, and does not search again where its last pass left no doubt.
  bool is_quick;
  /// The walk aims at the collisions, and is given up if its first pass ends amid silent tubes.
  bool expects_primaries;
};

/// One way in which a track may go on.
struct alignas(16) Branch {
  /// By how many radii of a tube an isochrone may be negative, or reach over the wall.
  static constexpr float isochrone_slack = 0.12F;

  TrackState state;
  float score;
  float length_cm;
  PathHit last;
  RecentTubes recent;
  std::int16_t size;

  /// Moves along to a hit and takes it in, and returns the logarithm of its density. The score is left to `add_gain`.
  WAKELINE_HOST_DEVICE float take(const TubeTable& table, int seed, const PathHit& taken, float along_cm) {
    const FinderView& view = table.view;
    const int index = seed + taken.offset;
    const Hit hit = view.hits[index];
    state.traverse(along_cm, view.search_material);
    const Measurement measurement =
        measure(table, state, hit, taken.side, search_variance(view, index, hit.kind == HitKind::skewed));
    const float variance = state.update(measurement);
    last = taken;
    length_cm += size++ > 0 ? along_cm : 0;
    recent.add(hit.tube);
    return log_normal(measurement.residual, variance);
  }

  WAKELINE_HOST_DEVICE void add_gain(float gain) {
    score += gain;
    last.gain = static_cast<std::int8_t>(std::floor(within(gain / PathHit::score_unit + 0.5F, -127, 127)));
  }

  /// Whether a particle with this state can have made the last hit.
  WAKELINE_HOST_DEVICE bool is_plausible(const TubeTable& table, int seed) const {
    const FinderView& view = table.view;
    const Hit hit = view.hits[seed + last.offset];
    const float isochrone = table.isochrone_cm(table.time_of(hit.time), state.t0_ns) / view.radius_cm();
    const bool in_tube = !view.is_stream() || (isochrone > -isochrone_slack && isochrone < 1 + isochrone_slack);
    return in_tube && is_possible(view, state, view.wires[hit.tube]);
  }
};

/// A pass whose given hits lie in one straight row follows their mirror image too.
struct MirrorImage {
  /// Until other tubes decide, the one that passes further from the beam has this much less score.
  static constexpr float handicap = 1;

  Circle circle;
  bool exists;

  WAKELINE_HOST_DEVICE void replace(Branch& branch) const {
    branch.state = mirrored(branch.state, circle);
    branch.last = branch.last.mirrored();
    branch.score -= handicap;
  }
};

/// A slot's present pass.
struct WalkPass {
  /// Before the pass this is the branch that has taken the given hits.
  Branch best;
  Path path;          ///< It has the hits of `best`.
  MirrorImage image;  ///< It is that of the branch that has taken the given hits.
  /// Whether the best branch starts, or ends, amid tubes that it should have fired, and not where it leaves them.
  bool starts_late;
  bool ends_early;
};

}  // namespace wakeline::tracks
