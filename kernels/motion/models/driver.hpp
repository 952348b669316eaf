#pragma once

#include "kernels/motion/models/free_motion.hpp"

namespace wakeline::motion {

/// Follows a network, and takes a random exit at each junction. It goes in phases of constant acceleration that end at
/// their own times, so its path does not depend on the step.
class Driver {
 public:
  static constexpr Space space = Space::globe;

  struct Route {
    int segment;             ///< The segment is −1 once the target is past a one-way dead end.
    std::uint32_t junction;  ///< Counts the choices made.
  };

  struct State {
    Route route;
    double cruise_mps;
    double exit_mps;      ///< The highest speed at this segment's end from which later limits can be kept.
    double speed_offset;  ///< How much faster than its cruise the target wants to go, on a scale from −1 to 1.
    double offset_until_s;
    std::uint32_t offset_draws;

    // The times, distances and speeds at both ends of the current phase.
    double from_s;
    double from_m;
    double from_mps;
    double to_s;
    double to_m;
    double to_mps;
  };

  WAKELINE_HOST_DEVICE explicit Driver(const TargetContext& context)
      : context_(context), limits_(context.group.limits), segments_(context.tables.segments + context.group.first) {}

  WAKELINE_HOST_DEVICE State begin() const {
    State state = draw_start(0);
    step(state, context_.lifetime.origin);
    return state;
  }

  WAKELINE_HOST_DEVICE void step(State& state, int step) const {
    while (state.route.segment >= 0 && state.to_s <= age_s(step)) next_phase(state);
  }

  WAKELINE_HOST_DEVICE bool observe(const State& state, int step, OutputState& output) const {
    if (state.route.segment < 0) return false;
    output = output_of(segments_[state.route.segment], progress(state, age_s(step)), sway(age_s(step)));
    return true;
  }

  WAKELINE_HOST_DEVICE double age_s(int step) const { return (step - context_.lifetime.origin) * context_.step_s; }

 protected:
  /// The motion along the current segment.
  struct Progress {
    double along_m;
    double speed_mps;
    double accel_mps2;
  };

  /// A distance that is too short to be given a phase.
  static constexpr double no_way_m = 1e-6;

  /// Returns a state that has a position and a speed, and no phase yet.
  WAKELINE_HOST_DEVICE State draw_start(std::uint32_t attempt) const {
    const RandomBits bits = context_.random.bits_for(RandomChannel::start, 0, attempt);
    Roads::Position road_position = context_.group.road_position;
    if (road_position.segment < 0) {
      const double* const starts_m = context_.tables.starts_m + context_.group.first_start;
      const double offset_m = UniformRange{0, starts_m[context_.group.starts - 1]}.draw(bits[0]);
      road_position.segment = 0;
      for (int count = context_.group.starts; count > 1; count -= count / 2)
        road_position.segment += starts_m[road_position.segment + count / 2 - 1] < offset_m ? count / 2 : 0;
      road_position.along_m = UniformRange{0, segments_[road_position.segment].length_m}.draw(bits[2]);
    }
    const RoadSegment& segment = segments_[road_position.segment];
    State state{};
    state.route = {road_position.segment, 0};
    state.cruise_mps = context_.group.start.speed_mps.draw(bits[1]);
    state.exit_mps = exit_speed(state.route);
    state.to_m = road_position.along_m;
    state.to_mps = min_of(
        desired_speed(state, segment),
        std::sqrt(state.exit_mps * state.exit_mps + 2 * braking(segment) * (segment.length_m - road_position.along_m)));
    return state;
  }

  WAKELINE_HOST_DEVICE static Progress progress(const State& state, double time_s) {
    const double t = time_s - state.from_s;
    const double accel = (state.to_mps - state.from_mps) / (state.to_s - state.from_s);
    const double speed = state.from_mps + accel * t;
    return {state.from_m + (state.from_mps + speed) * t / 2, speed, accel};
  }

  WAKELINE_HOST_DEVICE OutputState output_of(const RoadSegment& segment, const Progress& now,
                                             const Kinematics& off) const {
    const auto [along_m, speed, accel] = now;
    const Turn turn = turn_for(segment.curvature, along_m);
    const auto in_space = [&](const Vec3& a) { return segment.tangent * a.x + segment.inward * a.y; };
    const double leeway_slope =
        segment.length_m > 0 ? (segment.end_leeway_m - segment.start_leeway_m) / segment.length_m : 0;
    const double leeway_m = segment.start_leeway_m + leeway_slope * along_m;
    const double sway_m = min_of(leeway_m, context_.group.sway_m);
    const double swelling_mps = leeway_m < context_.group.sway_m ? leeway_slope * speed : 0;
    return project_to_surface(
        {segment.start + in_space(turn.position) + off.position * sway_m,
         in_space(turn.velocity) * speed + off.velocity * sway_m + off.position * swelling_mps,
         in_space(turn.velocity * accel + turn.acceleration * (speed * speed)) + off.acceleration * sway_m});
  }

  WAKELINE_HOST_DEVICE double braking(const RoadSegment& segment) const {
    return manoeuvre_fraction * min_of(limits_.accel_mps2, segment.accel_mps2);
  }

  /// The speed limit of a segment. It leaves a margin for the speed of the sway, and for that of a narrowing lane.
  WAKELINE_HOST_DEVICE double allowed_speed(const RoadSegment& segment) const {
    const double sway_m = min_of(context_.group.sway_m, max_of(segment.start_leeway_m, segment.end_leeway_m));
    return max_of(0, 0.997 * min_of(segment.speed_mps, limits_.speed_mps.high) - 2 * sway_m / limits_.wander_s);
  }

  /// Lowers a speed to what a segment's bend allows.
  WAKELINE_HOST_DEVICE double in_bend(const RoadSegment& segment, double speed_mps) const {
    if (segment.curvature == 0) return speed_mps;
    return min_of(speed_mps,
                  min_of(std::sqrt(braking(segment) / segment.curvature), limits_.turn_rate_radps / segment.curvature));
  }

  /// The speed wanders on the open road. A bend that sets the speed is taken as fast as it allows.
  WAKELINE_HOST_DEVICE double desired_speed(const State& state, const RoadSegment& segment) const {
    const double top = allowed_speed(segment);
    const double swing = min_of(std::numbers::sqrt3 * limits_.along_std_mps, min_of(top, 2 * state.cruise_mps) / 4);
    return in_bend(segment, min_of(state.cruise_mps, top - swing) + state.speed_offset * swing);
  }

  WAKELINE_HOST_DEVICE Route onward(const Route& route) const {
    const RoadSegment& segment = segments_[route.segment];
    if (segment.exit_count < 2) return {segment.exit_count == 0 ? -1 : segment.first_next, route.junction};
    return {segment.first_next +
                pick(segment.exit_count, context_.random.bits_for(RandomChannel::junction, route.junction)[0]),
            route.junction + 1};
  }

  /// Returns the highest safe speed at a segment's end, by looking along the route for as far as a stop would take.
  WAKELINE_HOST_DEVICE double exit_speed(Route route) const {
    double square = limits_.speed_mps.high * limits_.speed_mps.high;
    for (double shed = 0; shed < square;) {
      route = onward(route);
      if (route.segment < 0) return std::sqrt(shed);
      const RoadSegment& segment = segments_[route.segment];
      const double top = in_bend(segment, allowed_speed(segment));
      square = min_of(square, top * top + shed);
      shed += 2 * braking(segment) * segment.length_m;
    }
    return std::sqrt(square);
  }

  WAKELINE_HOST_DEVICE bool is_at_end(const State& state) const {
    return segments_[state.route.segment].length_m - state.to_m < no_way_m;
  }

  /// Returns false if there is no next segment.
  WAKELINE_HOST_DEVICE bool enter_next_segment(State& state) const {
    state.route = onward(state.route);
    if (state.route.segment < 0) return false;
    state.exit_mps = exit_speed(state.route);
    state.to_m = 0;
    return true;
  }

  WAKELINE_HOST_DEVICE void renew_speed_offset(State& state) const {
    if (state.to_s <= state.offset_until_s - 1e-3) return;
    state.speed_offset =
        UniformRange{-1, 1}.draw(context_.random.bits_for(RandomChannel::pace, state.offset_draws++)[0]);
    state.offset_until_s = state.to_s + limits_.wander_s;
  }

  WAKELINE_HOST_DEVICE void next_phase(State& state) const {
    while (is_at_end(state)) {
      if (!enter_next_segment(state)) return;
    }
    renew_speed_offset(state);
    start_free_phase(state);
  }

  /// Starts a phase in which only the road and the desired speed count.
  WAKELINE_HOST_DEVICE void start_free_phase(State& state) const {
    const RoadSegment& segment = segments_[state.route.segment];
    const double speed = state.to_mps;
    const double desired = desired_speed(state, segment);
    const double gain = 2 * braking(segment);
    const double left_m = segment.length_m - state.to_m;
    const double slack_m = left_m + (state.exit_mps * state.exit_mps - speed * speed) / gain;
    const double change_m = (desired * desired - speed * speed) / gain;

    double way_m = left_m;
    if (slack_m < no_way_m && speed > 0) {
      state.to_mps = min_of(speed, state.exit_mps);
    } else if (speed == desired) {
      way_m = min_of(min_of(left_m, slack_m), speed * (state.offset_until_s - state.to_s));
    } else {
      way_m = min_of(left_m, change_m > 0 ? min_of(change_m, slack_m / 2) : -change_m);
      state.to_mps = way_m == std::abs(change_m)
                         ? desired
                         : std::sqrt(max_of(0, speed * speed + std::copysign(gain, change_m) * way_m));
    }
    state.from_s = state.to_s;
    state.from_m = state.to_m;
    state.from_mps = speed;
    state.to_s += 2 * way_m / (speed + state.to_mps);
    state.to_m += way_m;
  }

  /// Returns the sideways sway, within the unit sphere. Its upward part is lost when the target is projected to the
  /// surface.
  WAKELINE_HOST_DEVICE Kinematics sway(double time_s) const {
    const double rate = 1 / limits_.wander_s;
    const double knot = std::floor(time_s * rate);
    std::array<Vec3, 4> points;
    for (int i = 0; i < 4; ++i) {
      const RandomBits bits = context_.random.bits_for(RandomChannel::sway,
                                                       static_cast<std::uint32_t>(static_cast<std::int64_t>(knot) + i));
      const float z = 2 * uniform(bits[0]) - 1;
      const Complex around = phasor(bits[1]) * std::sqrt(1 - z * z);
      points[i] = {around.re, around.im, z};
    }
    const auto value = [&](int i) { return (points[i] + points[i + 1] * 4 + points[i + 2]) * (1.0 / 6); };
    const auto slope = [&](int i) { return (points[i + 2] - points[i]) * (rate / 2); };
    return hermite(value(0), slope(0), value(1), slope(1), limits_.wander_s, time_s * rate - knot);
  }

  const TargetContext& context_;
  const Limits& limits_;
  const RoadSegment* segments_;
};

}  // namespace wakeline::motion
