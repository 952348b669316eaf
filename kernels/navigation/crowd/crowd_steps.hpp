#pragma once

#include "kernels/navigation/crowd/follow_routes.hpp"
#include "kernels/navigation/crowd/keep_lanes.hpp"
#include "kernels/navigation/crowd/pass_gates.hpp"
#include "kernels/navigation/crowd/steering.hpp"

namespace wakeline::navigation {

/// Fills the spatial hash. The order within a cell is arbitrary, and nothing depends on it.
struct SortIntoCells : CrowdView {
  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Body& body = bodies[index];
    if (body.cell >= 0) entries[first[body.cell] + body.slot] = {body.position, body.radius_m, index};
  }
};

/// Moves the agents in the hash, in its order, and then the obstacles.
struct Steer : CrowdView {
  WAKELINE_HOST_DEVICE void operator()(int position) const {
    const auto hashed = static_cast<int>(first[std::ptrdiff_t{1} * columns * rows]);
    if (position >= hashed + obstacle_count) return;
    const int index = position < hashed ? entries[position].agent : obstacles[position - hashed];
    Agent agent = agents[index];
    if (agent.state == Agent::gone) return;
    const Body& body = bodies[index];
    const bool gives_way = agent.state != Agent::obstacle;
    const bool has_itinerary = itineraries != nullptr;
    if (!gives_way && has_itinerary && step < itineraries[index].start_step) return;
    agent.velocity =
        gives_way ? Steering(*this, index, agent.speed_mps, has_itinerary ? itineraries[index].stair_fraction : 1)
                        .choose(agent)
                  : body.heading * std::min(agent.speed_mps, body.left_m / avoidance.step_s);
    agent.last_velocity = body.velocity;
    const Vec3f to = agent.location.at + Vec3f{agent.velocity.x, agent.velocity.y} * avoidance.step_s;
    const LocatedPoint moved = heightfield.count > 0 && gives_way && agent.state != Agent::leaving
                                   ? heightfield.reach(agent.location, to, 0)
                                   : LocatedPoint{to, 0};
    if (moved.cell >= 0) agent.location = moved;
    if (moved.cell < 0) agent.velocity = {};

    const bool is_there = gives_way ? !has_gate(index) && is_at_goal(agent)
                                    : agent.speed_mps > 0 && body.left_m <= agent.speed_mps * avoidance.step_s;
    if (is_there && !Agent::is_standing(agent.state)) {
      agent.state = Agent::gone;
      agent.arrival_step = step + 1;
      if (gives_way) atomic::add(counters[1], 1);
    }
    agents[index] = agent;
  }
};

/// Writes each agent's position, velocity and acceleration as doubles, or NaN once its arrival has been recorded.
struct WriteStates {
  const Agent* agents;
  const Itinerary* itineraries;
  Vec3 origin;
  int last_recorded;
  float step_s;
  int dimensions;
  std::array<double*, 3> rows;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Agent& agent = agents[index];
    const bool is_there = !agent.has_arrived() || agent.arrival_step > last_recorded;
    const bool walked_on =
        agent.has_arrived() && itineraries != nullptr && itineraries[index].finish != Itinerary::at_goal;
    const Vec3f position = walked_on ? itineraries[index].aim : agent.location.at;
    const Vec2 push = (agent.velocity - agent.last_velocity) * (1 / step_s);
    const std::array<Vec3, 3> parts{origin + position.wide(), Vec3{agent.velocity.x, agent.velocity.y},
                                    Vec3{push.x, push.y}};
    for (int part = 0; part < 3; ++part) {
      // Values are rounded to a micrometre, which is finer than floats hold and keeps a table's text short.
      const auto tidy = [&](double value) WAKELINE_INLINED {
        return is_there ? std::nearbyint(value * 1e6) / 1e6 + 0.0 : geometry::absent;
      };
      double* const into = rows[part] + std::ptrdiff_t{1} * index * dimensions;
      into[0] = tidy(parts[part].x);
      into[1] = tidy(parts[part].y);
      if (dimensions == 3) into[2] = tidy(parts[part].z);
    }
  }
};

}  // namespace wakeline::navigation
