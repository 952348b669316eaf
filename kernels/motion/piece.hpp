#pragma once

#include <array>

#include "kernels/motion/normals.hpp"
#include "kernels/motion/scenario.hpp"

namespace wakeline::motion {

/// What a turn does in some time, as factors for `turned` on the velocity.
struct Turn {
  Vec3 position;
  Vec3 velocity;
  Vec3 acceleration;
};

WAKELINE_HOST_DEVICE Turn turn_for(double rate_radps, double duration_s) {
  const double half = rate_radps * duration_s / 2;
  const double sine = std::sin(half);
  const double cosine = std::cos(half);
  const double chord_s = half == 0 ? duration_s : duration_s * sine / half;
  const Vec3 velocity{1 - 2 * sine * sine, 2 * sine * cosine, 1};
  return {{chord_s * cosine, chord_s * sine, duration_s}, velocity, turned(velocity, {0, rate_radps, 0})};
}

/// One leg's part of one step, as an affine map with noise.
struct Piece {
  double duration_s;
  Turn turn;
  std::array<double, 3> from_acceleration;     ///< To position, velocity and acceleration.
  std::array<std::array<double, 3>, 3> gains;  ///< The same, from each of the normal numbers.
  int draws;                                   ///< How many of those an axis needs.
  double level_noise;
  double vertical_noise;
  double turn_rate_radps;
  double turn_std_radps;

  // What the first piece of a leg does before it moves.
  bool enters;
  bool sets_acceleration;
  bool sets_climb;
  Vec3 acceleration;
  double climb_mps;
};

/// `duration_s` of a leg, which may be less than a step.
Piece piece_of(const Leg& leg, double duration_s, double step_s);

/// A piece with its noise drawn.
struct Push {
  Turn turn;
  Kinematics noise;
  double drift_change;
};

/// `drift` is how far the turn rate has strayed from the leg's own, in rad/s. It changes before the move.
template <Space space>
WAKELINE_HOST_DEVICE Push draw_push(const Piece& piece, Normals& normals, int step, int number, double& drift) {
  Push push{piece.turn, {}, 0};
  if (piece.enters) drift = 0;
  WAKELINE_ROLLED
  for (int draw = 0; draw < piece.draws; ++draw) {
    const bool rises = space != Space::plane && piece.vertical_noise > 0;
    const auto normal = normals.at(step, 4 * number + draw, rises || piece.turn_std_radps > 0);
    const Vec3 noise{normal[0] * piece.level_noise, normal[1] * piece.level_noise,
                     rises ? normal[2] * piece.vertical_noise : 0};
    if (draw == 0 && piece.turn_std_radps > 0) push.drift_change = normal[3] * piece.turn_std_radps;
    const std::array<double, 3>& gain = piece.gains[draw];
    push.noise = {push.noise.position + noise * gain[0], push.noise.velocity + noise * gain[1],
                  push.noise.acceleration + noise * gain[2]};
  }
  if (piece.turn_std_radps > 0)
    push.turn = turn_for(piece.turn_rate_radps + (drift += push.drift_change), piece.duration_s);
  return push;
}

/// Changes the velocity and the acceleration, and returns the move. Without `driven` it is the map's linear part alone.
WAKELINE_HOST_DEVICE Vec3 apply(const Piece& piece, const Push& push, bool driven, Kinematics& state) {
  if (piece.enters) {
    if (piece.sets_climb) state.velocity.z = driven ? piece.climb_mps : 0, state.acceleration.z = 0;
    if (piece.sets_acceleration) state.acceleration = driven ? piece.acceleration : Vec3{};
  }
  const Kinematics before = state;
  const auto next = [&](const Vec3& from_velocity, double from_acceleration, const Vec3& noise) {
    return turned(before.velocity, from_velocity) + before.acceleration * from_acceleration + (driven ? noise : Vec3{});
  };
  state.velocity = next(push.turn.velocity, piece.from_acceleration[1], push.noise.velocity);
  state.acceleration = next(push.turn.acceleration, piece.from_acceleration[2], push.noise.acceleration);
  return next(push.turn.position, piece.from_acceleration[0], push.noise.position);
}

}  // namespace wakeline::motion
