#pragma once

#include "kernels/motion/free_motion.hpp"

namespace wakeline::motion {

/// Passes through the reports of a real target.
class Replay {
 public:
  static constexpr Space space = Space::globe;

  /// The fix before it.
  using State = int;

  WAKELINE_HOST_DEVICE explicit Replay(const Role& role) : role_(role), fixes_(role.tables.fixes + role.group.first) {}

  WAKELINE_HOST_DEVICE static State begin() { return 0; }

  WAKELINE_HOST_DEVICE void step(State& fix, int step) const {
    // A step at the very time of a fix belongs to the side that has no gap.
    while (fix + 2 < role_.group.count &&
           fixes_[fix + 1].time_s < step * role_.step_s + (fixes_[fix].gap_after ? slack_s : -slack_s))
      ++fix;
  }

  WAKELINE_HOST_DEVICE bool show(State fix, int step, Sighting& seen) const {
    const Fix& from = fixes_[fix];
    const Fix& to = fixes_[fix + 1];
    if (from.gap_after) return false;
    const double time_s = to.time_s - from.time_s;
    const double share = (step * role_.step_s - from.time_s) / time_s;
    seen = laid_on_earth(hermite(from.position, from.velocity, to.position, to.velocity, time_s, share),
                         hermite({0, 0, from.height_m}, {0, 0, from.climb_mps}, {0, 0, to.height_m},
                                 {0, 0, to.climb_mps}, time_s, share));
    return true;
  }

 private:
  static constexpr double slack_s = 1e-6;

  const Role& role_;
  const Fix* fixes_;
};

}  // namespace wakeline::motion
