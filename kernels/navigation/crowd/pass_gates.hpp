#pragma once

#include "common/compute/atomics.hpp"
#include "kernels/navigation/crowd/crowd_view.hpp"

namespace wakeline::navigation {

/// After a step, lets the agents that have gates arrive, and removes those that have walked on far enough.
struct PassGates : CrowdView {
  /// Whether a step ended at a gate or crossed it. No centre can reach a gate on a wall, so that one counts from as
  /// far as a goal does.
  WAKELINE_HOST_DEVICE bool passes(const Gate& gate, Vec2 from, const Agent& agent) const {
    const Vec2 before = gate.local(from);
    const Vec2 after = gate.local(agent.location.at.xy());
    const float tolerance_m = AvoidanceSettings::gate_tolerance_radii * agent.radius_m;
    if (std::abs(after.x) > gate.half_width_m || !is_level(gate.middle.z, agent.location.at.z)) return false;
    if (before.y * after.y <= 0 || std::abs(after.y) < tolerance_m) return true;
    if (std::abs(after.x) > gate.half_passage_m(agent.radius_m) + tolerance_m) return false;
    const float reach_m = AvoidanceSettings::arrival_radii * agent.radius_m;
    if (std::abs(after.y) > reach_m) return false;
    const Vec2 at = agent.location.at.xy();
    const Vec2 across = left_of(gate.along) * (after.y > 0 ? -1.F : 1.F);
    const auto is_free = [&](float ahead_m) WAKELINE_INLINED {
      const Vec2 to = at + across * ahead_m;
      return heightfield.count > 0 ? heightfield.reach(agent.location, {to.x, to.y}, 0).cell >= 0
                                   : walls.is_clear(at, to, 0);
    };
    return !is_free(reach_m) && is_free(std::max(0.F, std::abs(after.y) - 2 * tolerance_m));
  }

  /// Whether an agent with a gate has arrived. If so, it is given the direction in which it walks on.
  WAKELINE_HOST_DEVICE bool leaves(const Agent& agent, Vec2 from, Itinerary& itinerary) const {
    // In a sharp corner, walls may keep an agent from the very point that it aims at.
    const bool is_kept_off = agent.next == agent.last && agent.waited_s > AvoidanceSettings::blocked_timeout_s &&
                             length(itinerary.aim.xy() - from) < AvoidanceSettings::arrival_radii * agent.radius_m;
    for (int i = itinerary.first_gate; i < itinerary.end_gate; ++i) {
      const Gate& gate = gates[i];
      const bool is_through =
          itinerary.finish == Itinerary::near_doorway ? is_at_goal(agent) : passes(gate, from, agent);
      if (!is_through && !(is_kept_off && i == itinerary.gate)) continue;
      const float side = itinerary.finish == Itinerary::near_doorway ? -cross(gate.along, itinerary.aim.xy() - from)
                                                                     : gate.local(from).y;
      itinerary.outward = left_of(gate.along) * (side > 0 ? -1.F : 1.F);
      itinerary.aim = agent.location.at;
      itinerary.exit = gate.exit;
      itinerary.gate = i;
      return true;
    }
    return false;
  }

  WAKELINE_HOST_DEVICE bool has_run_out(const Agent& agent, const Itinerary& itinerary) const {
    return dot(agent.location.at.xy() - itinerary.aim.xy(), itinerary.outward) > AvoidanceSettings::run_out_m ||
           static_cast<float>(step - agent.arrival_step) * avoidance.step_s > AvoidanceSettings::max_run_out_s;
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    Agent& agent = agents[index];
    if (!has_gate(index) || agent.state == Agent::gone || Agent::is_standing(agent.state)) return;
    if (agent.state == Agent::leaving) {
      if (has_run_out(agent, itineraries[index])) agent.state = Agent::gone;
    } else if (leaves(agent, bodies[index].position, itineraries[index])) {
      agent.state = Agent::leaving;
      agent.arrival_step = step + 1;
      atomic::add(counters[1], 1);
    }
  }
};

}  // namespace wakeline::navigation
