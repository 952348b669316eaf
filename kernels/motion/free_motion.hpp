#pragma once

#include "kernels/motion/rows.hpp"
#include "kernels/motion/script.hpp"

/// A mover gives one target's states. `begin` makes the state at its origin, `step` brings it to the next step, and
/// `show` returns whether it is there.
namespace wakeline::motion {

/// What a mover works from.
struct Role {
  const Tables<Pointer>& tables;
  const Group& group;
  Dice dice;
  Life life;
  double step_s;
};

/// A target that is bound to no way. On the globe its kinematics are in the rolling plane.
struct FreeState {
  Kinematics now;
  double drift = 0;
  Quaternion attitude;

  template <Space space>
  WAKELINE_HOST_DEVICE void move(const Vec3& by) {
    if constexpr (space == Space::globe) attitude = rolled(attitude, now.position.z, by);
    now.position = now.position + by;
    if constexpr (space == Space::plane) now.position.z = now.velocity.z = now.acceleration.z = 0;
  }

  template <Space space>
  WAKELINE_HOST_DEVICE Sighting sighting() const {
    if constexpr (space != Space::globe) return {now, {}};
    const Axes axes = attitude.axes();
    const Place place{axes.up, now.position.z};
    return {over_the_earth(place, axes.outward(now.velocity), axes.outward(now.acceleration)), to_geodetic(place)};
  }
};

template <Space space>
WAKELINE_HOST_DEVICE FreeState first_state(const Start& start, const Dice& dice) {
  const auto scatter = [&](const Vec3& deviation, std::uint32_t draw) {
    const RandomBits bits = dice.roll(Purpose::start, 0, draw);
    const auto level = gaussians(bits[0], bits[1]);
    return Vec3{level[0] * deviation.x, level[1] * deviation.y, gaussians(bits[2], bits[3])[0] * deviation.z};
  };
  const RandomBits bits = dice.roll(Purpose::start, 0, 0);
  const double course = start.course_deg.draw(bits[0]) * degree;
  const double radius_m = start.spread_m * std::sqrt(Range{0, 1}.draw(bits[2]));
  const Complex around = phasor(bits[3]);
  FreeState state{start.mean, 0, start.attitude};
  state.now.position.z += start.height_m.draw(dice.roll(Purpose::start, 0, 1)[0]);
  state.now.velocity = state.now.velocity +
                       Vec3{std::sin(course), std::cos(course), 0} * start.speed_mps.draw(bits[1]) +
                       scatter(start.velocity_std_mps, 2);
  state.move<space>(Vec3{around.re, around.im, 0} * radius_m + scatter(start.position_std_m, 3));
  return state;
}

/// Follows listed legs.
template <Space in>
class Listed {
 public:
  static constexpr Space space = in;
  using State = FreeState;

  WAKELINE_HOST_DEVICE explicit Listed(const Role& role) : role_(role), normals_(role.dice) {}

  WAKELINE_HOST_DEVICE State begin() const {
    State state = first_state<space>(role_.group.start, role_.dice);
    const Piece& opening = role_.tables.pieces[role_.group.opening];
    apply(opening, {opening.turn, {}, 0}, true, state.now);
    return state;
  }

  /// Calls `work` for each piece that leads to a step. Steps must rise from call to call.
  template <class Work>
  WAKELINE_HOST_DEVICE void each_push(int step, double& drift, Work work) {
    if (const int age = step - role_.life.origin; age > stretch_.end) {
      const Stretch* first = role_.tables.stretches + role_.group.first;
      for (int count = role_.group.count; count > 1; count -= count / 2)
        first += first[count / 2 - 1].end < age ? count / 2 : 0;
      stretch_ = *first;
    }
    WAKELINE_ROLLED
    for (int number = 0; number < stretch_.pieces; ++number) {
      const Piece& piece = role_.tables.pieces[stretch_.first_piece + number];
      work(piece, draw_push<space>(piece, normals_, step, number, drift));
    }
  }

  WAKELINE_HOST_DEVICE void step(State& state, int step) {
    each_push(step, state.drift, [&](const Piece& piece, const Push& push) WAKELINE_INLINED {
      state.move<space>(apply(piece, push, true, state.now));
    });
  }

  WAKELINE_HOST_DEVICE bool show(const State& state, int /*step*/, Sighting& seen) const {
    seen = state.sighting<space>();
    return true;
  }

 private:
  const Role& role_;
  Normals normals_;
  Stretch stretch_{};
};

/// Draws its legs: straight on, a change of speed, a turn or a change of height. Each lasts whole steps.
template <Space in>
class Roaming {
 public:
  static constexpr Space space = in;

  struct State {
    FreeState free;
    int steps;
    int done;
    double along_mps2;
    double turn_radps;
    double lift_mps2;  ///< Upward for the first half of the leg, and downward for the second.
  };

  WAKELINE_HOST_DEVICE explicit Roaming(const Role& role) : role_(role) {}

  WAKELINE_HOST_DEVICE State begin() const {
    return {first_state<space>(role_.group.start, role_.dice), 0, 0, 0, 0, 0};
  }

  WAKELINE_HOST_DEVICE void step(State& state, int step) const {
    Kinematics& now = state.free.now;
    const Vec3 level{now.velocity.x, now.velocity.y, 0};
    const double speed = length(level);
    if (state.done == state.steps) draw_leg(state, step, speed);
    const double t = role_.step_s;
    const Vec3 heading = speed > 0 ? level * (1 / speed) : Vec3{0, 1, 0};
    const Vec3 push =
        heading * state.along_mps2 + Vec3{0, 0, 2 * state.done++ < state.steps ? 1.0 : -1.0} * state.lift_mps2;
    const Turn turn = turn_for(state.turn_radps, t);
    const Vec3 move = turned(now.velocity, turn.position) + push * (t * t / 2);
    now.acceleration = turned(now.velocity, turn.acceleration) + push;
    now.velocity = turned(now.velocity, turn.velocity) + push * t;
    state.free.template move<space>(move);
  }

  WAKELINE_HOST_DEVICE bool show(const State& state, int /*step*/, Sighting& seen) const {
    seen = state.free.template sighting<space>();
    return true;
  }

 private:
  WAKELINE_HOST_DEVICE void draw_leg(State& state, int step, double speed) const {
    const Limits& limits = role_.group.limits;
    const RandomBits bits = role_.dice.roll(Purpose::leg, step);
    const int kind = pick(limits.climb_mps > 0 ? 4 : 3, bits[0]);
    int steps = static_cast<int>(most(1, least(limits.leg_s.draw(bits[1]) / role_.step_s + 0.5, 1e9)));
    steps += kind == 3 ? steps % 2 : 0;
    const double time_s = steps * role_.step_s;
    state = {state.free, steps, 0, 0, 0, 0};
    if (kind == 1) state.along_mps2 = within((limits.speed_mps.draw(bits[2]) - speed) / time_s, limits.accel_mps2);
    if (kind == 2)
      state.turn_radps = Range{-1, 1}.draw(bits[2]) * least(limits.turn_rate_radps, limits.accel_mps2 / speed);
    if (kind == 3) {
      const double rise_m = limits.height_m.draw(bits[2]) - state.free.now.position.z;
      state.lift_mps2 = within(4 * rise_m / (time_s * time_s), least(limits.accel_mps2, 2 * limits.climb_mps / time_s));
    }
  }

  const Role& role_;
};

}  // namespace wakeline::motion
