#pragma once

#include <functional>
#include <vector>

#include "kernels/motion/replay/spline_limits.hpp"

/// Tells wrong reports from manoeuvres. Only the knots' times and positions count here, and the times must rise.
namespace wakeline::motion {

inline geometry::Vec3 mean_velocity(const Knot& from, const Knot& to) {
  return (to.position - from.position) * (1 / (to.time_s - from.time_s));
}

/// Marks the chain of reports of most weight in which each `follows(from, to)` from the one before.
std::vector<bool> heaviest_chain(std::span<const double> weights, const std::function<bool(int, int)>& follows);

/// Marks the reports that only repeat the last known position of a craft that moves on, as in the snapshots of a
/// receiver. A craft that is last seen faster than `max_stopping_mps` has not stopped there either. Times may be equal.
std::vector<bool> stale_reports(std::span<const Knot> knots, double noise_m, double max_stopping_mps);

/// The scatter of the positions about a smooth track. It is 0 for a track that is smooth, however it turns.
double position_noise_m(std::span<const Knot> knots);

/// The acceleration that three reports imply, less what that noise could add to it.
double certain_accel_mps2(const Knot& before, const Knot& at, const Knot& after, double noise_m);

/// The highest speed and acceleration that three intervals in a row agree on, beyond that noise. A wrong report gives
/// an excess one way and then the other, and a jump gives it only once, so neither counts.
/// Thinned knots show a speed only if they are at most `max_thinned_speed_s` apart.
SplineLimits sustained_motion(std::span<const Knot> knots, double noise_m,
                              double max_thinned_speed_s = geometry::unlimited);

/// How far the reports may bend a track before it is better to leave one out.
struct SpikeScale {
  double accel_mps2;
  double noise_m;
  double noise_s;
};

/// Marks the reports that are no spikes. It minimises the number that are left out plus the squared bends at the
/// others. Leaving out a report does not straighten a real manoeuvre, so that is kept.
std::vector<bool> without_spikes(std::span<const Knot> knots, const SpikeScale& scale);

}  // namespace wakeline::motion
