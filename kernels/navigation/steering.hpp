#pragma once

#include "common/compute/philox.hpp"
#include "kernels/navigation/lanes.hpp"
#include "kernels/navigation/surroundings.hpp"

namespace wakeline::navigation {

/// One agent's choice of velocity.
class Steering : Surroundings {
 public:
  WAKELINE_HOST_DEVICE Steering(const Throng& throng, int index, float speed_mps)
      : Surroundings(throng, index), speed_mps_(speed_mps) {}

  /// The velocity obstacles choose, and then the bodies' own room corrects: no step closes more than half a gap.
  WAKELINE_HOST_DEVICE Vec2 choose(Agent& agent) {
    const Manners& manners = throng_.manners;
    add_walls();
    const int firm = choices_.count;
    const Nearest<most_neighbours> near = find_neighbours();
    Lanes lanes(ahead(agent), std::min(speed_mps_, own_.left_m / manners.step_s));
    for (int i = 0; i < firm; ++i) lanes.keep_off(choices_.planes[i]);
    std::array<HalfPlane, most_neighbours> touching;
    int touches = 0;
    bool is_following = false;
    for (int i = 0; i < most_neighbours && near[i] >= 0; ++i) {
      const Body other = throng_.bodies[near[i]];
      const float apart_m = length(other.place - own_.place);
      const Vec2 away =
          apart_m > 0 ? (own_.place - other.place) * (1 / apart_m) : Vec2{0.6F, 0.8F} * (index_ < near[i] ? -1.F : 1.F);
      const float room_mps = std::max(0.F, apart_m - own_.radius_m - other.radius_m) / (2 * manners.step_s);
      if (room_mps < speed_mps_) touching[touches++] = {away, -room_mps};
      const float lead = lead_of(other);
      if (lead > 0) follow(other, away, apart_m, lanes);
      if (lead == 0) avoid(other, away, apart_m, 0.5F, manners.horizon_s);
      if (lead == 0) meet(other, away, apart_m);
      is_following = is_following || lead > 0;
    }
    add_obstacles();
    const Vec2 best = lanes.best();
    // A follower turns back within a moment and not at once, or a queue would tremble.
    const float reaction =
        is_following && dot(best + making_room_, own_.velocity) < 0 ? std::min(1.F, manners.step_s / reaction_s) : 1;
    const Vec2 wish = own_.velocity + (best + making_room_ - own_.velocity) * reaction;
    const Vec2 chosen = choices_.settle(length(wish) > speed_mps_ ? unit(wish) * speed_mps_ : wish, speed_mps_, firm);
    choices_.count = firm;
    for (int i = 0; i < touches; ++i) choices_.add(touching[i]);
    const Vec2 velocity = clear_of_walls(choices_.settle(chosen, speed_mps_, choices_.count));

    const bool is_held_up = is_opposed_ && length(best) > 0.1F * speed_mps_;
    const float progress = is_held_up ? std::clamp(2 * dot(velocity, own_.heading) / length(best), 0.F, 1.F) : 1;
    agent.patience += (progress - agent.patience) * manners.step_s;
    bide(agent);
    return velocity;
  }

 private:
  static constexpr float reaction_s = 0.2F;
  static constexpr int most_walls = 6;
  static constexpr int most_obstacles = 3;

  /// One who is held up by people coming the other way bears right, and wavers. That breaks the symmetries in which
  /// velocity obstacles stand still.
  WAKELINE_HOST_DEVICE Vec2 ahead(const Agent& agent) const {
    if (agent.detour_s > 0) return out_of(own_.heading, agent.detour);
    const float whim = uniform(philox(0, {agent.id, static_cast<std::uint32_t>(throng_.step / 8), 0, 0})[0]) - 0.5F;
    return out_of(own_.heading, unit(Vec2{1, (1 - agent.patience) * (0.3F * whim - 0.8F)}));
  }

  WAKELINE_HOST_DEVICE void meet(const Body& other, Vec2 away, float apart_m) {
    is_opposed_ = true;
    is_blocked_ = is_blocked_ || (dot(away, own_.heading) < 0 && apart_m < other.radius_m + 3 * own_.radius_m);
  }

  /// One who stays blocked goes aside or back at some chance moment, the farther the longer it has waited. So a row of
  /// bystanders is passed, and of two in a narrow door one gives way.
  WAKELINE_HOST_DEVICE void bide(Agent& agent) const {
    constexpr float bearable_s = 3;
    const float step_s = throng_.manners.step_s;
    agent.waited_s += step_s;
    agent.detour_s -= step_s;
    if (own_.left_m < agent.least_left_m - own_.radius_m) agent.least_left_m = own_.left_m, agent.waited_s = 0;
    if (!is_blocked_ || agent.waited_s < bearable_s || agent.detour_s > 0) return;
    const RandomBits bits = philox(1, {agent.id, static_cast<std::uint32_t>(throng_.step), 0, 0});
    if (uniform(bits[0]) > step_s / 2) return;
    agent.detour_s = (1 + uniform(bits[1]) * std::min(agent.waited_s / bearable_s, 8.F)) *
                     std::max(1.F, 3 * own_.radius_m / (speed_mps_ + 1e-3F));
    agent.detour = unit(Vec2{0.4F - 2.5F * uniform(bits[2]) * uniform(bits[3]), bits[3] % 2 == 0 ? 1.F : -1.F});
  }

  /// Of two who do not go against each other, one leads. This is positive if that is the other, and 0 if neither does.
  WAKELINE_HOST_DEVICE float lead_of(const Body& other) const {
    if (throng_.manners.time_gap_s == 0 || other.state == Agent::stranded || own_.state == Agent::stranded) return 0;
    return dot(other.heading, own_.heading) < -0.7F ? 0 : dot(other.place - own_.place, other.heading + own_.heading);
  }

  /// A follower alone gives way, keeps a time gap, and steps back from one who is too close, so that no arch closes a
  /// door. The numbers are fitted to the measured flow of people through doors.
  WAKELINE_HOST_DEVICE void follow(const Body& other, Vec2 away, float apart_m, Lanes& lanes) {
    const float contact_m = own_.radius_m + other.radius_m;
    avoid(other, away, apart_m, 1, std::max(0.3F, throng_.manners.step_s));
    making_room_ = making_room_ + away * (std::max(0.F, 1.3F * contact_m - apart_m) * 7);
    if (own_.left_m > 4 * contact_m)
      lanes.keep_behind(other.place - own_.place, 0.8F * contact_m,
                        std::max(0.F, apart_m - 0.8F * contact_m) / throng_.manners.time_gap_s);
  }

  /// This agent takes `share` of the change that is needed.
  WAKELINE_HOST_DEVICE void avoid(const Body& other, Vec2 away, float apart_m, float share, float horizon_s) {
    const float contact_m = 1.02F * (own_.radius_m + other.radius_m);
    const Vec2 closing = own_.velocity - other.velocity;
    constexpr float parting_s = 0.5F;
    const HalfPlane edge =
        apart_m > contact_m
            ? tangent(other.place - own_.place, closing, contact_m, horizon_s)
            : HalfPlane{away, std::min(speed_mps_, (contact_m - apart_m) / parting_s + 0.02F * speed_mps_)};
    choices_.add({edge.normal, dot(edge.normal, own_.velocity) + share * edge.shortfall(closing)});
  }

  /// Backing away from one that comes on only puts off the meeting, so against those there is no horizon.
  WAKELINE_HOST_DEVICE void add_obstacles() {
    Nearest<most_obstacles> soonest(throng_.manners.horizon_s);
    for (int i = 0; i < throng_.obstacle_count; ++i) {
      const Body& other = throng_.bodies[throng_.obstacles[i]];
      const float contact_m = other.radius_m + own_.radius_m;
      const float aside_s =
          dot(other.velocity, own_.place - other.place) > 0 ? 2 * contact_m / (speed_mps_ + 1e-6F) : 0;
      const float time_s =
          (length(other.place - own_.place) - contact_m) / (speed_mps_ + length(other.velocity) + 1e-6F) - aside_s;
      if (other.state == Agent::obstacle && soonest.takes(time_s, i) &&
          throng_.is_level(other.height_m, own_.height_m) && !is_hidden(other.place))
        soonest.add(time_s, i);
    }
    for (int i = 0; i < most_obstacles && soonest[i] >= 0; ++i) {
      const Body& other = throng_.bodies[throng_.obstacles[soonest[i]]];
      const float apart_m = length(other.place - own_.place);
      const Vec2 away = apart_m > 0 ? (own_.place - other.place) * (1 / apart_m) : Vec2{1, 0};
      avoid(other, away, apart_m, 1, dot(other.velocity, away) > 0 ? 1e4F : throng_.manners.horizon_s);
      meet(other, away, apart_m);
    }
  }

  WAKELINE_HOST_DEVICE float wall_horizon_s() const { return std::max(0.25F, throng_.manners.step_s); }

  WAKELINE_HOST_DEVICE HalfPlane wall_plane(const Wall& wall, float horizon_s) const {
    const Vec2 way = wall.towards(own_.place);
    const float apart_m = length(way) + 1e-12F;
    return {way * (-1 / apart_m), std::min(0.F, own_.radius_m - apart_m) / horizon_s};
  }

  WAKELINE_HOST_DEVICE void add_walls() {
    Nearest<most_walls> near(own_.radius_m + speed_mps_ * wall_horizon_s());
    for (const int index : walls_) {
      const Wall& wall = throng_.walls.walls[index];
      const float apart_m = length(wall.towards(own_.place));
      if (near.takes(apart_m, index) && throng_.is_level(wall.height, own_.height_m)) near.add(apart_m, index);
    }
    for (int i = 0; i < most_walls && near[i] >= 0; ++i)
      choices_.add(wall_plane(throng_.walls.walls[near[i]], wall_horizon_s()));
  }

  /// Slows down for a wall that was not among the nearest.
  WAKELINE_HOST_DEVICE Vec2 clear_of_walls(Vec2 velocity) const {
    for (const int index : walls_) {
      const Wall& wall = throng_.walls.walls[index];
      const HalfPlane plane = wall_plane(wall, throng_.manners.step_s);
      if (plane.shortfall(velocity) > 1e-4F && throng_.is_level(wall.height, own_.height_m))
        velocity = velocity * (plane.least / dot(plane.normal, velocity));
    }
    return velocity;
  }

  float speed_mps_;
  Vec2 making_room_{};
  bool is_opposed_ = false;
  bool is_blocked_ = false;
  Choices<most_walls + most_neighbours + most_obstacles> choices_;
};

}  // namespace wakeline::navigation
