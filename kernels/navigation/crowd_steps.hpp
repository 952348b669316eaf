#pragma once

#include "kernels/navigation/steering.hpp"

namespace wakeline::navigation {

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
    agent.velocity = gives_way ? Steering(*this, index, agent.speed_mps).choose(agent)
                               : body.heading * std::min(agent.speed_mps, body.left_m / manners.step_s);
    const Point to = agent.spot.at + Point{agent.velocity.x, agent.velocity.y} * manners.step_s;
    const Spot moved = storeys.count > 0 && gives_way ? storeys.reach(agent.spot, to, 0) : Spot{to, 0};
    if (moved.cell >= 0) agent.spot = moved;
    if (moved.cell < 0) agent.velocity = {};

    const Point goal = waypoints[agent.last].at;
    const float miss_m = length(goal.level() - agent.spot.at.level());
    const bool is_there = gives_way ? agent.next == agent.last && miss_m < 1.9F * agent.radius_m
                                    : agent.speed_mps > 0 && body.left_m <= agent.speed_mps * manners.step_s;
    if (is_there && agent.state != Agent::stranded) {
      agent.state = Agent::gone;
      agent.arrival_step = step + 1;
      if (gives_way) atomically::add(tally[1], 1);
    }
    agents[index] = agent;
  }
};

/// Writes each agent's position, velocity and acceleration as doubles, or NaN once its arrival has been recorded.
struct Record {
  const Agent* agents;
  Vec3 origin;
  int last_recorded;
  float step_s;
  int dimensions;
  std::array<double*, 3> rows;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Agent& agent = agents[index];
    const bool is_there = agent.state != Agent::gone || agent.arrival_step > last_recorded;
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
