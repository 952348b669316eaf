#pragma once

#include "kernels/motion/free_motion.hpp"

namespace wakeline::motion {

/// Follows a network, and takes a random exit at each junction. It goes in phases of constant acceleration that end at
/// their own times, so its path does not depend on the step.
class Driver {
 public:
  static constexpr Space space = Space::globe;

  struct Route {
    int span;                ///< -1 past a one-way dead end.
    std::uint32_t junction;  ///< Counts the choices made.
  };

  struct State {
    Route route;
    double cruise_mps;
    double exit_mps;  ///< The most from which it can keep to the limits after this span.
    double whim;      ///< From -1 to 1: how much faster than its cruise it likes to go,
    double whim_until_s;
    std::uint32_t whims;

    // The phase.
    double from_s;
    double from_m;
    double from_mps;
    double to_s;
    double to_m;
    double to_mps;
  };

  WAKELINE_HOST_DEVICE explicit Driver(const Role& role)
      : role_(role), limits_(role.group.limits), spans_(role.tables.spans + role.group.first) {}

  WAKELINE_HOST_DEVICE State begin() const {
    const RandomBits bits = role_.dice.roll(Purpose::start, 0);
    Roads::Spot spot = role_.group.spot;
    if (spot.span < 0) {
      const double* const starts_m = role_.tables.starts_m + role_.group.first_start;
      const double place_m = Range{0, starts_m[role_.group.starts - 1]}.draw(bits[0]);
      spot.span = 0;
      for (int count = role_.group.starts; count > 1; count -= count / 2)
        spot.span += starts_m[spot.span + count / 2 - 1] < place_m ? count / 2 : 0;
      spot.along_m = Range{0, spans_[spot.span].length_m}.draw(bits[2]);
    }
    const Span& span = spans_[spot.span];
    State state{};
    state.route = {spot.span, 0};
    state.cruise_mps = role_.group.start.speed_mps.draw(bits[1]);
    state.exit_mps = exit_speed(state.route);
    state.to_m = spot.along_m;
    state.to_mps = least(wish(state, span), std::sqrt(state.exit_mps * state.exit_mps +
                                                      2 * braking(span) * (span.length_m - spot.along_m)));
    step(state, role_.life.origin);
    return state;
  }

  WAKELINE_HOST_DEVICE void step(State& state, int step) const {
    while (state.route.span >= 0 && state.to_s <= age_s(step)) next_phase(state);
  }

  WAKELINE_HOST_DEVICE bool show(const State& state, int step, Sighting& seen) const {
    if (state.route.span < 0) return false;
    const Span& span = spans_[state.route.span];
    const double t = age_s(step) - state.from_s;
    const double push = (state.to_mps - state.from_mps) / (state.to_s - state.from_s);
    const double speed = state.from_mps + push * t;
    const double along_m = state.from_m + (state.from_mps + speed) * t / 2;

    const Turn turn = turn_for(span.curvature, along_m);
    const auto in_space = [&](const Vec3& a) { return span.tangent * a.x + span.inward * a.y; };
    const Kinematics off = sway(age_s(step));
    const double room_slope = span.length_m > 0 ? (span.end_room_m - span.start_room_m) / span.length_m : 0;
    const double room_m = span.start_room_m + room_slope * along_m;
    const double sway_m = least(room_m, role_.group.sway_m);
    const double swelling_mps = room_m < role_.group.sway_m ? room_slope * speed : 0;
    seen = laid_on_earth(
        {span.start + in_space(turn.position) + off.position * sway_m,
         in_space(turn.velocity) * speed + off.velocity * sway_m + off.position * swelling_mps,
         in_space(turn.velocity * push + turn.acceleration * (speed * speed)) + off.acceleration * sway_m});
    return true;
  }

 private:
  WAKELINE_HOST_DEVICE double age_s(int step) const { return (step - role_.life.origin) * role_.step_s; }

  WAKELINE_HOST_DEVICE double braking(const Span& span) const {
    return manoeuvre_share * least(limits_.accel_mps2, span.accel_mps2);
  }

  /// It leaves room for the sway's own speed, and for that of drawing in.
  WAKELINE_HOST_DEVICE double top_speed(const Span& span) const {
    const double sway_m = least(role_.group.sway_m, most(span.start_room_m, span.end_room_m));
    const double allowed =
        most(0, 0.997 * least(span.speed_mps, limits_.speed_mps.high) - 2 * sway_m / limits_.wander_s);
    if (span.curvature == 0) return allowed;
    return least(allowed, least(std::sqrt(braking(span) / span.curvature), limits_.turn_rate_radps / span.curvature));
  }

  WAKELINE_HOST_DEVICE double wish(const State& state, const Span& span) const {
    const double top = top_speed(span);
    const double swing = least(std::numbers::sqrt3 * limits_.along_std_mps, least(top, 2 * state.cruise_mps) / 4);
    return least(state.cruise_mps, top - swing) + state.whim * swing;
  }

  WAKELINE_HOST_DEVICE Route onward(const Route& route) const {
    const Span& span = spans_[route.span];
    if (span.nexts < 2) return {span.nexts == 0 ? -1 : span.first_next, route.junction};
    return {span.first_next + pick(span.nexts, role_.dice.roll(Purpose::junction, route.junction)[0]),
            route.junction + 1};
  }

  /// Looks along its route for as far as it would need to stop.
  WAKELINE_HOST_DEVICE double exit_speed(Route route) const {
    double square = limits_.speed_mps.high * limits_.speed_mps.high;
    for (double shed = 0; shed < square;) {
      route = onward(route);
      if (route.span < 0) return std::sqrt(shed);
      const Span& span = spans_[route.span];
      const double top = top_speed(span);
      square = least(square, top * top + shed);
      shed += 2 * braking(span) * span.length_m;
    }
    return std::sqrt(square);
  }

  WAKELINE_HOST_DEVICE void next_phase(State& state) const {
    constexpr double no_way_m = 1e-6;
    while (spans_[state.route.span].length_m - state.to_m < no_way_m) {
      state.route = onward(state.route);
      if (state.route.span < 0) return;
      state.exit_mps = exit_speed(state.route);
      state.to_m = 0;
    }
    if (state.to_s > state.whim_until_s - 1e-3) {
      state.whim = Range{-1, 1}.draw(role_.dice.roll(Purpose::pace, state.whims++)[0]);
      state.whim_until_s = state.to_s + limits_.wander_s;
    }
    const Span& span = spans_[state.route.span];
    const double speed = state.to_mps;
    const double wished = wish(state, span);
    const double gain = 2 * braking(span);
    const double left_m = span.length_m - state.to_m;
    const double slack_m = left_m + (state.exit_mps * state.exit_mps - speed * speed) / gain;
    const double change_m = (wished * wished - speed * speed) / gain;

    double way_m = left_m;
    if (slack_m < no_way_m && speed > 0) {
      state.to_mps = least(speed, state.exit_mps);
    } else if (speed == wished) {
      way_m = least(least(left_m, slack_m), speed * (state.whim_until_s - state.to_s));
    } else {
      way_m = least(left_m, change_m > 0 ? least(change_m, slack_m / 2) : -change_m);
      state.to_mps = way_m == std::abs(change_m)
                         ? wished
                         : std::sqrt(most(0, speed * speed + std::copysign(gain, change_m) * way_m));
    }
    state.from_s = state.to_s;
    state.from_m = state.to_m;
    state.from_mps = speed;
    state.to_s += 2 * way_m / (speed + state.to_mps);
    state.to_m += way_m;
  }

  /// Within the unit sphere. Its upward part is lost when the target is laid on the surface.
  WAKELINE_HOST_DEVICE Kinematics sway(double time_s) const {
    const double rate = 1 / limits_.wander_s;
    const double knot = std::floor(time_s * rate);
    std::array<Vec3, 4> points;
    for (int i = 0; i < 4; ++i) {
      const RandomBits bits =
          role_.dice.roll(Purpose::sway, static_cast<std::uint32_t>(static_cast<std::int64_t>(knot) + i));
      const float z = 2 * uniform(bits[0]) - 1;
      const Complex around = phasor(bits[1]) * std::sqrt(1 - z * z);
      points[i] = {around.re, around.im, z};
    }
    const auto value = [&](int i) { return (points[i] + points[i + 1] * 4 + points[i + 2]) * (1.0 / 6); };
    const auto slope = [&](int i) { return (points[i + 2] - points[i]) * (rate / 2); };
    return hermite(value(0), slope(0), value(1), slope(1), limits_.wander_s, time_s * rate - knot);
  }

  const Role& role_;
  const Limits& limits_;
  const Span* spans_;
};

}  // namespace wakeline::motion
