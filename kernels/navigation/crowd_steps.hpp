#pragma once

#include "common/compute/philox.hpp"
#include "kernels/navigation/orca.hpp"
#include "kernels/navigation/storeys.hpp"
#include "kernels/navigation/walls.hpp"

namespace wakeline::navigation {

struct Agent {
  /// One who is stranded has no route, and only gives way. An obstacle goes straight, and gives way to no one.
  enum State : std::uint8_t { walking, lost, stranded, obstacle, gone };

  Spot spot;
  Vec2 velocity;
  Vec2 last_velocity;
  float radius_m;
  float speed_mps;
  std::uint32_t id;
  int next;  ///< Its waypoint, and
  int last;  ///< its goal.
  int arrival_step;
  float patience;  ///< It falls from 1 while the agent is held up.
  State state;
};

struct alignas(16) Waypoint {
  Point at;
  float left_m;  ///< From here to the goal.
};

/// What the others see of an agent during a step.
struct alignas(16) Body {
  Vec2 place;
  Vec2 velocity;
  Vec2 heading;
  float height_m;
  float radius_m;
  float left_m;
  Agent::State state;
  int slot;  ///< Among those in its cell.
  int cell;
};

/// A body's entry in the spatial hash.
struct alignas(16) Entry {
  Vec2 place;
  float radius_m;
  int agent;
};

struct Manners {
  float step_s = 0.1F;
  float horizon_s = 2;      ///< For which velocities are free of collisions.
  float time_gap_s = 0.6F;  ///< That one keeps to those ahead.
  float T1 = 1.2, T2 = 0.8, T3 = 0.5, T4 = 1;
};

/// How many steps apart agents look along their routes, and those who are lost get new ones.
inline constexpr int look_steps = 5;
inline constexpr int most_neighbours = 10;
inline constexpr int sight_rings = 3;

/// All that a step of the crowd reads and writes. The hash wraps the plane round a grid whose sides are powers of two.
struct Throng {
  Agent* agents;
  Body* bodies;
  Entry* entries;
  int count;
  const Waypoint* waypoints;
  const int* obstacles;
  int obstacle_count;
  WallGrid walls;
  Storeys storeys;  ///< It has no floors in a flat world.
  Manners manners;
  float cell_m;
  float widest_m;  ///< The largest radius among those who give way.
  int columns;
  int rows;
  std::int64_t* first;  ///< For each cell, and one past them.
  int* tally;           ///< Of those who are lost, and those who have arrived.
  int step;

  WAKELINE_HOST_DEVICE int cell_of(int column, int row) const {
    return (row & (rows - 1)) * columns + (column & (columns - 1));
  }
  WAKELINE_HOST_DEVICE bool is_level(float a_m, float b_m) const {
    return storeys.count == 0 || std::abs(a_m - b_m) < storeys.height_m / 2;
  }
};

/// Follows the route, shows the agent's body, and counts it in its cell.
struct Prepare : Throng {
  WAKELINE_HOST_DEVICE bool sees(const Agent& agent, const Point& point, bool with_room) const {
    if (storeys.count == 0)
      return walls.is_clear(agent.spot.at.level(), point.level(), agent.radius_m * (with_room ? 0.9F : 0.05F));
    const Spot end =
        storeys.reach(agent.spot, point, with_room ? std::min(storeys.least, storeys.clearance(agent.spot.cell)) : 0);
    return end.cell >= 0 && is_level(end.at.z, point.z);
  }

  /// Where there are no walls, the route alone keeps an agent to its ways.
  WAKELINE_HOST_DEVICE void follow(Agent& agent) const {
    const bool looks = step % look_steps == look_steps - 1;
    const bool is_open = walls.count == 0;
    for (; agent.next < agent.last; ++agent.next) {
      const float apart_m = length(waypoints[agent.next].at.level() - agent.spot.at.level());
      const bool is_near = apart_m < 2 * agent.radius_m + look_steps * manners.step_s * agent.speed_mps;
      if (is_open ? !is_near
                  : !((looks || is_near) && sees(agent, waypoints[agent.next + 1].at, apart_m > agent.radius_m / 2)))
        break;
    }
    if (!looks || is_open || sees(agent, waypoints[agent.next].at, false)) return;
    agent.state = Agent::lost;
    atomically::add(tally[0], 1);
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    Agent& agent = agents[index];
    Body body{agent.spot.at.level(), agent.velocity, {}, agent.spot.at.z, agent.radius_m, INFINITY, agent.state, 0, -1};
    if (agent.state == Agent::walking) follow(agent);
    if (agent.state != Agent::gone && agent.state != Agent::stranded) {
      const Waypoint aim = waypoints[agent.next];
      const Vec2 way = aim.at.level() - body.place;
      body.heading = way * (1 / (length(way) + 1e-9F));
      body.left_m = length(way) + aim.left_m;
    }
    if (agent.state != Agent::gone && agent.state != Agent::obstacle) {
      body.cell = cell_of(floor_of(body.place.x / cell_m), floor_of(body.place.y / cell_m));
      body.slot = static_cast<int>(atomically::add(first[body.cell], 1));
    }
    bodies[index] = body;
  }
};

/// The order within a cell is chance, and nothing depends on it.
struct SortIntoCells : Throng {
  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Body& body = bodies[index];
    if (body.cell >= 0) entries[first[body.cell] + body.slot] = {body.place, body.radius_m, index};
  }
};

/// The few least of some gaps, each with an index that also breaks ties. Those below zero count as zero.
template <int room>
struct Nearest {
  std::array<std::uint64_t, room> keys;

  WAKELINE_HOST_DEVICE explicit Nearest(float range_m) {
    for (std::uint64_t& key : keys) key = key_of(range_m, -1);
  }

  WAKELINE_HOST_DEVICE static std::uint64_t key_of(float gap_m, int index) {
    return std::uint64_t{__builtin_bit_cast(std::uint32_t, std::max(0.F, gap_m))} << 32 |
           static_cast<std::uint32_t>(index + 1);
  }

  WAKELINE_HOST_DEVICE float worst_m() const {
    return __builtin_bit_cast(float, static_cast<std::uint32_t>(keys[room - 1] >> 32));
  }
  WAKELINE_HOST_DEVICE bool takes(float gap_m, int index) const { return key_of(gap_m, index) < keys[room - 1]; }

  /// −1 past the last.
  WAKELINE_HOST_DEVICE int operator[](int i) const { return static_cast<int>(keys[i] & 0xFFFFFFFF) - 1; }

  WAKELINE_HOST_DEVICE void add(float gap_m, int index) {
    std::uint64_t key = key_of(gap_m, index);
    WAKELINE_UNROLLED
    for (std::uint64_t& held : keys) {
      const std::uint64_t lesser = std::min(held, key);
      key = std::max(held, key);
      held = lesser;
    }
  }
};

/// One agent's choice of velocity.
class Steering {
 public:
  WAKELINE_HOST_DEVICE Steering(const Throng& throng, int index, const Agent& agent)
      : throng_(throng),
        index_(index),
        own_(throng.bodies[index]),
        speed_mps_(agent.speed_mps),
        walls_(throng.walls.near(own_.place)) {}

  /// The velocity obstacles choose, and then the bodies' own room corrects: no step closes more than half a gap.
  WAKELINE_HOST_DEVICE Vec2 choose(Agent& agent) {
    add_walls();
    const int firm = choices_.count;
    const Nearest<most_neighbours> near = find_neighbours();
    std::array<HalfPlane, most_neighbours> touching;
    int touches = 0;
    float pace_mps = speed_mps_;
    for (int i = 0; i < most_neighbours && near[i] >= 0; ++i) {
      const Body other = throng_.bodies[near[i]];
      const Vec2 offset = other.place - own_.place;
      const float apart_m = length(offset);
      const Vec2 away = apart_m > 0 ? offset * (-1 / apart_m)
                                    : Vec2{index_ < near[i] ? -0.6F : 0.6F, index_ < near[i] ? -0.8F : 0.8F};
      const float room_mps = std::max(0.F, apart_m - own_.radius_m - other.radius_m) / (2 * throng_.manners.step_s);
      if (room_mps < speed_mps_) touching[touches++] = {away, -room_mps};
      const int order = rank(other);
      avoid(other, away, apart_m, order == 0 ? 0.5F : (order > 0 ? throng_.manners.T2 : 1 - throng_.manners.T2));
      if (order > 0) pace_mps = std::min(pace_mps, pace_behind(other, apart_m));
    }
    add_obstacles();
    const Vec2 chosen = choices_.settle(wish(agent, pace_mps), speed_mps_, firm);
    choices_.count = firm;
    for (int i = 0; i < touches; ++i) choices_.add(touching[i]);
    const Vec2 velocity = clear_of_walls(choices_.settle(chosen, speed_mps_, choices_.count));
    const float progress =
        pace_mps < 0.1F * speed_mps_ ? 1 : std::clamp(dot(velocity, own_.heading) / (0.5F * pace_mps), 0.F, 1.F);
    agent.patience += (progress - agent.patience) * std::min(1.F, throng_.manners.step_s);
    return velocity;
  }

 private:
  static constexpr int most_walls = 6;
  static constexpr int most_obstacles = 3;

  WAKELINE_HOST_DEVICE bool is_hidden(Vec2 place) const {
    for (const int index : walls_) {  // NOLINT(readability-use-anyofallof): it is device code too.
      const Wall& wall = throng_.walls.walls[index];
      if (throng_.is_level(wall.height, own_.height_m) && wall.crosses({own_.place, place})) return true;
    }
    return false;
  }

  WAKELINE_HOST_DEVICE void look_in(int cell, Nearest<most_neighbours>& near) const {
    for (std::int64_t i = throng_.first[cell], end = throng_.first[cell + 1]; i < end; ++i) {
      const Entry entry = throng_.entries[i];
      const float gap_m = length(entry.place - own_.place) - entry.radius_m;
      if (!near.takes(gap_m, entry.agent) || entry.agent == index_) continue;
      if (throng_.storeys.count > 0 && !throng_.is_level(throng_.bodies[entry.agent].height_m, own_.height_m)) continue;
      if (!is_hidden(entry.place)) near.add(gap_m, entry.agent);
    }
  }

  /// Ring by ring of cells, and only in those that could hold a nearer one.
  WAKELINE_HOST_DEVICE Nearest<most_neighbours> find_neighbours() const {
    const float cell_m = throng_.cell_m;
    Nearest<most_neighbours> near(sight_rings * cell_m - throng_.widest_m);
    const Vec2 at{own_.place.x / cell_m, own_.place.y / cell_m};
    const auto gap = [](float place, int step) WAKELINE_INLINED {
      const float inside = place - std::floor(place);
      return step == 0 ? 0 : (step > 0 ? static_cast<float>(step) - inside : inside - static_cast<float>(step + 1));
    };
    for (int ring = 0;
         ring <= sight_rings && static_cast<float>(ring - 1) * cell_m - throng_.widest_m <= near.worst_m(); ++ring) {
      for (int y = -ring; y <= ring; ++y) {
        for (int x = -ring; x <= ring; x += std::abs(y) == ring ? 1 : 2 * ring) {
          if (length(Vec2{gap(at.x, x), gap(at.y, y)}) * cell_m - throng_.widest_m - 1e-3F <= near.worst_m())
            look_in(throng_.cell_of(floor_of(at.x) + x, floor_of(at.y) + y), near);
        }
      }
    }
    return near;
  }

  /// Of two who go the same way, the one with less of it left leads: 1 if that is the other, and −1 if it is this one.
  WAKELINE_HOST_DEVICE int rank(const Body& other) const {
    if (dot(other.heading, own_.heading) < -0.7F || other.state == Agent::stranded || own_.state == Agent::stranded)
      return 0;
    const float lead_m = dot(other.place - own_.place, other.heading + own_.heading);
    return lead_m > 0 ? 1 : (lead_m < 0 ? -1 : 0);
  }

  /// People keep a time gap to whoever is ahead in their lane, which is why a dense crowd is slow.
  WAKELINE_HOST_DEVICE float pace_behind(const Body& other, float apart_m) const {
    const Vec2 offset = other.place - own_.place;
    const float contact_m = own_.radius_m + other.radius_m;
    const bool in_lane =
        dot(offset, own_.heading) > 0 && std::abs(cross(offset, own_.heading)) < throng_.manners.T1 * contact_m;
    if (!in_lane || throng_.manners.time_gap_s == 0 || dot(other.heading, own_.heading) < 0 ||
        own_.left_m < 4 * contact_m)
      return INFINITY;
    return std::max(0.F, apart_m - contact_m) / throng_.manners.time_gap_s;
  }

  /// This agent takes `share` of the change that is needed, or gets the rest of the room that there is to spare.
  WAKELINE_HOST_DEVICE void avoid(const Body& other, Vec2 away, float apart_m, float share) {
    const float contact_m = 1.02F * (own_.radius_m + other.radius_m);
    const Vec2 closing = own_.velocity - other.velocity;
    constexpr float parting_s = 0.5F;
    const HalfPlane edge =
        apart_m > contact_m
            ? tangent(other.place - own_.place, closing, contact_m, throng_.manners.horizon_s)
            : HalfPlane{away, std::min(speed_mps_, (contact_m - apart_m) / parting_s + 0.02F * speed_mps_)};
    const float needed = edge.shortfall(closing);
    choices_.add(
        {edge.normal, dot(edge.normal, own_.velocity) + needed * (needed > 0 || share == 1 ? share : 1 - share)});
  }

  WAKELINE_HOST_DEVICE void add_obstacles() {
    Nearest<most_obstacles> soonest(throng_.manners.horizon_s);
    for (int i = 0; i < throng_.obstacle_count; ++i) {
      const Body& other = throng_.bodies[throng_.obstacles[i]];
      const float time_s = (length(other.place - own_.place) - other.radius_m - own_.radius_m) /
                           (speed_mps_ + length(other.velocity) + 1e-6F);
      if (other.state == Agent::obstacle && soonest.takes(time_s, i) &&
          throng_.is_level(other.height_m, own_.height_m) && !is_hidden(other.place))
        soonest.add(time_s, i);
    }
    for (int i = 0; i < most_obstacles && soonest[i] >= 0; ++i) {
      const Body& other = throng_.bodies[throng_.obstacles[soonest[i]]];
      const float apart_m = length(other.place - own_.place);
      avoid(other, apart_m > 0 ? (own_.place - other.place) * (1 / apart_m) : Vec2{1, 0}, apart_m, 1);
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

  /// One who is held up bears right, and wavers. That breaks the symmetries in which velocity obstacles stand still.
  WAKELINE_HOST_DEVICE Vec2 wish(const Agent& agent, float pace_mps) const {
    const float impatience = 1 - agent.patience;
    const float whim = uniform(philox(0, {agent.id, static_cast<std::uint32_t>(throng_.step / 8), 0, 0})[0]) - 0.5F;
    const float turn = impatience * (throng_.manners.T4 * whim - throng_.manners.T3);
    const Vec2 direction = own_.heading + left_of(own_.heading) * turn;
    return direction * (std::min(pace_mps, own_.left_m / throng_.manners.step_s) / std::sqrt(1 + turn * turn));
  }

  const Throng& throng_;
  int index_;
  Body own_;
  float speed_mps_;
  std::span<const int> walls_;
  Choices<most_walls + most_neighbours + most_obstacles> choices_;
};

/// Moves those in the hash, in its order, and then the obstacles.
struct Steer : Throng {
  WAKELINE_HOST_DEVICE void operator()(int place) const {
    const auto hashed = static_cast<int>(first[std::ptrdiff_t{1} * columns * rows]);
    if (place >= hashed + obstacle_count) return;
    const int index = place < hashed ? entries[place].agent : obstacles[place - hashed];
    Agent agent = agents[index];
    if (agent.state == Agent::gone) return;
    const Body& body = bodies[index];
    const bool gives_way = agent.state != Agent::obstacle;
    agent.last_velocity = agent.velocity;
    agent.velocity = gives_way ? Steering(*this, index, agent).choose(agent)
                               : body.heading * std::min(agent.speed_mps, body.left_m / manners.step_s);
    const Point to = agent.spot.at + Point{agent.velocity.x, agent.velocity.y} * manners.step_s;
    const Spot moved = storeys.count > 0 && gives_way ? storeys.reach(agent.spot, to, 0) : Spot{to, 0};
    if (moved.cell >= 0) agent.spot = moved;
    if (moved.cell < 0) agent.velocity = {};

    const Point goal = waypoints[agent.last].at;
    const float miss_m = length(goal.level() - agent.spot.at.level());
    const bool is_there = gives_way ? agent.next == agent.last && miss_m < 1.5F * agent.radius_m
                                    : agent.speed_mps > 0 && body.left_m <= agent.speed_mps * manners.step_s;
    if (is_there && agent.state != Agent::stranded) {
      agent.state = Agent::gone;
      agent.arrival_step = step + 1;
      if (gives_way) atomically::add(tally[1], 1);
    }
    agents[index] = agent;
  }
};

/// Writes each agent's position, velocity and acceleration as doubles, or NaN after the step in which it has arrived.
struct Record {
  const Agent* agents;
  Vec3 origin;
  int step;
  float step_s;
  int dimensions;
  std::array<double*, 3> rows;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Agent& agent = agents[index];
    const bool is_there = agent.state != Agent::gone || agent.arrival_step == step;
    const Vec2 push = (agent.velocity - agent.last_velocity) * (1 / step_s);
    const std::array<Vec3, 3> parts{origin + agent.spot.at.wide(), Vec3{agent.velocity.x, agent.velocity.y},
                                    Vec3{push.x, push.y}};
    for (int part = 0; part < 3; ++part) {
      // To a micrometre, which is past what floats hold, and keeps the text of a table short.
      const auto tidy = [&](double value) WAKELINE_INLINED {
        return is_there ? std::nearbyint(value * 1e6) / 1e6 + 0.0 : motion::absent;
      };
      double* const into = rows[part] + std::ptrdiff_t{1} * index * dimensions;
      into[0] = tidy(parts[part].x);
      into[1] = tidy(parts[part].y);
      if (dimensions == 3) into[2] = tidy(parts[part].z);
    }
  }
};

}  // namespace wakeline::navigation
