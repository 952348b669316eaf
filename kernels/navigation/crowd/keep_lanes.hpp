#pragma once

#include "kernels/navigation/crowd/crowd_view.hpp"
#include "kernels/navigation/space/wall_corner.hpp"

namespace wakeline::navigation {

/// Shortest routes all graze the inside of a corner, where a crowd would jam. So an agent that a crowd slows before a
/// bend in a corridor keeps its lane: it goes round the corner at the distance that it has from the inner wall.
struct KeepLanes : CrowdView {
  using Settings = AvoidanceSettings;

  WAKELINE_HOST_DEVICE Storey storey_of(const Agent& agent) const {
    return heightfield.count == 0 ? Storey{} : Storey{agent.location.at.z, heightfield.height_m / 2};
  }

  /// The distance to the first wall in a direction, or `max_corridor_m`.
  WAKELINE_HOST_DEVICE float free_m(Vec2 from, Vec2 direction, Storey storey) const {
    float known_m = 0;
    float step_m = Settings::max_corridor_m;
    for (int i = 0; i < Settings::corridor_bisections; ++i) {
      step_m /= 2;
      if (walls.is_open(from + direction * known_m, from + direction * (known_m + step_m), storey)) known_m += step_m;
    }
    return known_m;
  }

  /// The distance from a corner to the next turn of an agent's route, or to its end.
  WAKELINE_HOST_DEVICE float next_leg_m(const Agent& agent, const WallCorner& corner) const {
    const auto apart_m = [&](int index) WAKELINE_INLINED { return length(waypoints[index].at.xy() - corner.tip); };
    int next = agent.next;
    while (next < agent.last && apart_m(next) < Settings::same_corner_m + corner.rounding_m) ++next;
    return apart_m(next);
  }

  WAKELINE_HOST_DEVICE void choose_lane(const Agent& agent, Lane& lane) const {
    const Vec2 position = agent.location.at.xy();
    const Vec2 waypoint = waypoints[agent.next].at.xy();
    const float side = cross(waypoint - position, waypoints[agent.next + 1].at.xy() - waypoint) > 0 ? 1 : -1;
    // A route that turns left has the walls on its left, and so goes against their direction.
    const Storey storey = storey_of(agent);
    // A route in a mesh passes its corners less tightly.
    const float reach_m = heightfield.count == 0 ? 2 * agent.radius_m : float{Settings::same_corner_m};
    const WallCorner corner = WallCorner::near(walls, waypoint, reach_m, storey);
    const Vec2 before = side > 0 ? corner.onward : corner.back;
    const float wall_m = length(before);
    if (wall_m == 0) return;
    const Vec2 back = unit(before);
    const Vec2 across = left_of(back) * side;
    const float offset_m = dot(position - corner.tip, across);
    if (offset_m <= 0 || dot(position - corner.tip, back) > wall_m) return;

    lane.waypoint = agent.next;
    const Vec2 onward = unit(side > 0 ? corner.back : corner.onward);
    const Vec2 outward = left_of(onward) * -side;
    const float width_m = free_m(corner.tip + (back + across) * agent.radius_m, across, storey) + agent.radius_m;
    float room_m = free_m(corner.tip + (onward + outward) * agent.radius_m, outward, storey) + agent.radius_m;
    // Where the corridor goes on past the turning, others may turn in from the far side, and get half of it.
    const Vec2 middle = corner.tip + across * (width_m / 2);
    if (walls.is_open(middle, middle - back * (2 * room_m), storey)) room_m /= 2;
    if (offset_m > width_m || room_m < Settings::min_turning_fraction * width_m || width_m < Settings::min_corridor_m)
      return;
    lane.tip = corner.tip;
    lane.side = side;
    lane.radius_m = std::min(offset_m * std::min(1.F, room_m / width_m), next_leg_m(agent, corner) / 2);
  }

  /// The direction of the tangent to the lane's circle or, from within that, the direction round its centre.
  WAKELINE_HOST_DEVICE static Vec2 heading_in(const Lane& lane, Vec2 position) {
    const Vec2 way = lane.tip - position;
    const float sine = std::min(1.F, lane.radius_m / length(way));
    return out_of(unit(way), {std::sqrt(1 - sine * sine), -lane.side * sine});
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Agent& agent = agents[index];
    if (agent.state != Agent::walking) return;
    Itinerary& itinerary = itineraries[index];
    Lane& lane = itinerary.lane;
    Body& body = bodies[index];
    if (step % Settings::look_steps == Settings::look_steps - 1 && step > itinerary.start_step) {
      const bool is_slowed =
          length(agent.velocity) < Settings::crowded_fraction * itinerary.stair_fraction * agent.speed_mps;
      if (lane.radius_m > 0) {
        if (!is_slowed) lane.radius_m *= Settings::lane_decay;
        const Vec2 ahead = body.position + heading_in(lane, body.position) * float{Settings::same_corner_m};
        if (!walls.is_open(body.position, ahead, storey_of(agent))) lane.radius_m /= 2;
        if (lane.radius_m < agent.radius_m) lane.radius_m = 0;
      } else if (is_slowed && agent.next < agent.last && lane.waypoint != agent.next) {
        choose_lane(agent, lane);
      }
    }
    if (lane.radius_m == 0) return;
    const Vec2 heading = heading_in(lane, body.position);
    if (cross(heading, body.heading) * lane.side > 0) {
      body.heading = heading;
    } else if (dot(lane.tip - body.position, body.heading) < 0) {
      lane.radius_m = 0;
    }
  }
};

}  // namespace wakeline::navigation
