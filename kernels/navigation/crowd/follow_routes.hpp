#pragma once

#include "common/compute/atomics.hpp"
#include "kernels/navigation/crowd/crowd_view.hpp"

namespace wakeline::navigation {

/// Moves each agent on along its route, writes its Body, and counts it in its cell of the hash.
struct FollowRoutes : CrowdView {
  WAKELINE_HOST_DEVICE bool sees(const Agent& agent, const Vec3f& point, bool with_clearance) const {
    if (heightfield.count == 0)
      return walls.is_clear(agent.location.at.xy(), point.xy(),
                            agent.radius_m * (with_clearance ? float{AvoidanceSettings::shortcut_clearance_radii}
                                                             : float{AvoidanceSettings::sight_clearance_radii}));
    const float radius_voxels = agent.radius_m / heightfield.voxels.side_m;
    const auto own_clearance = static_cast<std::uint32_t>(std::ceil(radius_voxels * radius_voxels - 1e-3F));
    const LocatedPoint end =
        heightfield.reach(agent.location, point,
                          with_clearance ? std::min(own_clearance, heightfield.clearance(agent.location.cell)) : 0);
    return end.cell >= 0 && is_level(end.at.z, point.z);
  }

  WAKELINE_HOST_DEVICE Waypoint aim_of(const Agent& agent, int index) const {
    return agent.next == agent.last && has_passage(index) ? Waypoint{itineraries[index].aim, 0} : waypoints[agent.next];
  }

  /// Turns an agent to the nearest point of its gate, if that is in sight. One with a goal in a doorway keeps to the
  /// goal until others slow it down.
  WAKELINE_HOST_DEVICE void aim_at_gate(Agent& agent, Itinerary& itinerary) const {
    if (agent.last - agent.next > AvoidanceSettings::gate_waypoints) return;
    const bool keeps_to_goal =
        itinerary.finish == Itinerary::in_doorway &&
        (step == itinerary.start_step ||
         length(agent.velocity) > AvoidanceSettings::queuing_fraction * itinerary.stair_fraction * agent.speed_mps);
    const Vec3f nearest =
        gates[itinerary.gate].nearest((keeps_to_goal ? itinerary.aim : agent.location.at).xy(), agent.radius_m);
    if (!sees(agent, short_of(agent, nearest), true)) return;
    itinerary.aim = nearest;
    agent.next = agent.last;
  }

  /// A point on a wall is never in sight, so a look at a gate stops short of it.
  WAKELINE_HOST_DEVICE static Vec3f short_of(const Agent& agent, const Vec3f& point) {
    const Vec3f way = point - agent.location.at;
    return point -
           way * std::min(1.F, AvoidanceSettings::gate_tolerance_radii * agent.radius_m / (length(way.xy()) + 1e-9F));
  }

  /// All routes graze the same corner, and would jam there. So an agent that is slowed aims wide of it, as far as half
  /// of the free width allows.
  WAKELINE_HOST_DEVICE Vec2 swing(const Agent& agent, float stair_fraction) const {
    if (agent.next == agent.last) return {};
    const Vec3f corner = waypoints[agent.next].at;
    const Vec2 way = corner.xy() - agent.location.at.xy();
    const float slowing = 1 - length(agent.velocity) / (stair_fraction * agent.speed_mps);
    const float side = cross(way, waypoints[agent.next + 1].at.xy() - corner.xy()) > 0 ? -1 : 1;
    Vec2 aside = left_of(way) * (side * std::max(0.F, slowing) * AvoidanceSettings::swing_tangent);
    for (; length(aside) > agent.radius_m; aside = aside * 0.5F) {
      if (sees(agent, corner + Vec3f{aside.x, aside.y} * 2.F, true)) return aside;
    }
    return {};
  }

  /// Skips the waypoints that are no longer needed, and marks an agent as lost if a wall hides the next. Without walls
  /// a waypoint must be reached, as only the route keeps an agent to its ways.
  WAKELINE_HOST_DEVICE void follow(Agent& agent, int index) const {
    const bool looks = step % AvoidanceSettings::look_steps == AvoidanceSettings::look_steps - 1;
    const bool is_open = walls.count == 0;
    // A mesh's straightened walls may keep an agent up to a radius from a waypoint that the voxels allow.
    const float reached_m = heightfield.count > 0 ? agent.radius_m : agent.radius_m / 2;
    for (; agent.next < agent.last; ++agent.next) {
      const float apart_m = length(waypoints[agent.next].at.xy() - agent.location.at.xy());
      const bool is_near =
          apart_m < 2 * agent.radius_m + AvoidanceSettings::look_steps * avoidance.step_s * agent.speed_mps;
      if (is_open ? !is_near : !((looks || is_near) && sees(agent, waypoints[agent.next + 1].at, apart_m > reached_m)))
        break;
    }
    const bool ends_at_gate = has_passage(index);
    if (ends_at_gate &&
        (looks || length(itineraries[index].aim.xy() - agent.location.at.xy()) < AvoidanceSettings::run_out_m))
      aim_at_gate(agent, itineraries[index]);
    if (!looks || is_open) return;
    itineraries[index].swing = swing(agent, itineraries[index].stair_fraction);
    const Vec3f aim = aim_of(agent, index).at;
    if (sees(agent, ends_at_gate ? short_of(agent, aim) : aim, false)) return;
    agent.state = Agent::lost;
    atomic::add(counters[0], 1);
  }

  WAKELINE_HOST_DEVICE Vec2 run_out_heading(const Itinerary& itinerary, Vec2 position) const {
    if (itinerary.finish == Itinerary::near_doorway) return itinerary.outward;
    const Gate& gate = gates[itinerary.gate];
    const float ahead_m = std::max(float{AvoidanceSettings::run_out_goal_m},
                                   AvoidanceSettings::run_out_goal_widths * 2 * gate.half_width_m);
    return unit(gate.middle.xy() + itinerary.outward * ahead_m - position);
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    Agent& agent = agents[index];
    if (agent.state == Agent::waiting && step >= itineraries[index].start_step) agent.state = Agent::walking;
    Body body{agent.location.at.xy(),
              agent.velocity,
              {},
              agent.location.at.z,
              agent.radius_m,
              INFINITY,
              agent.state,
              agent.keep_right,
              0,
              -1};
    if (agent.state == Agent::walking) follow(agent, index);
    if (agent.state == Agent::leaving) body.heading = run_out_heading(itineraries[index], body.position);
    if (!agent.has_arrived() && !Agent::is_standing(agent.state)) {
      const Waypoint aim = aim_of(agent, index);
      const Vec2 way = aim.at.xy() - body.position;
      const Vec2 course = agent.next < agent.last && itineraries != nullptr ? way + itineraries[index].swing : way;
      body.heading = course * (1 / (length(course) + 1e-9F));
      body.left_m = length(way) + aim.left_m;
    }
    if (agent.state != Agent::gone && agent.state != Agent::obstacle) {
      body.cell = cell_of(floor_of(body.position.x / cell_m), floor_of(body.position.y / cell_m));
      body.slot = static_cast<int>(atomic::add(first[body.cell], 1));
    }
    bodies[index] = body;
  }
};

}  // namespace wakeline::navigation
