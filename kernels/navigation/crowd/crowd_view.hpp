#pragma once

#include "kernels/navigation/crowd/avoidance_settings.hpp"
#include "kernels/navigation/crowd/gate.hpp"
#include "kernels/navigation/space/heightfield.hpp"
#include "kernels/navigation/space/walls.hpp"

namespace wakeline::navigation {

struct Agent {
  /// A stranded agent has no route or no speed, and only gives way. An obstacle goes straight, and gives way to nobody.
  /// A waiting agent only gives way until its start. A leaving one has arrived at a gate, and walks on beyond it.
  enum State : std::uint8_t { walking, lost, stranded, waiting, obstacle, leaving, gone };

  LocatedPoint location;
  Vec2 velocity;
  Vec2 last_velocity;
  float radius_m;
  float speed_mps;
  std::uint32_t id;
  int next;  ///< The index of the waypoint that it walks towards.
  int last;  ///< The index of the waypoint that is its goal.
  int arrival_step;
  float mean_progress;  ///< This running mean falls from 1 towards 0 while the agent is held up.
  State state;
  bool is_crossed = false;      ///< In the last step a neighbour went across its way, or against it.
  std::uint8_t keep_right = 0;  ///< How urgently it makes room for an oncoming stream, up to `max_keep_right`.
  float min_left_m = INFINITY;  ///< The shortest that its remaining way has been so far.
  float waited_s = 0;           ///< The time since it last gained ground.
  float detour_s = 0;           ///< The time for which its detour still lasts.
  Vec2 detour{};                ///< The detour's direction, as a unit vector relative to the route's.
  float kept_gap_m = 0;  ///< The most room that it has had behind its leaders. It keeps that, up to a jam's spacing.

  WAKELINE_HOST_DEVICE static bool is_standing(State state) { return state == stranded || state == waiting; }
  WAKELINE_HOST_DEVICE bool has_arrived() const { return state >= leaving; }
};

/// The circle on which an agent in a crowd goes round a corner.
struct Lane {
  Vec2 tip{};
  float radius_m = 0;  ///< The radius is 0 while the agent keeps no lane.
  float side = 0;      ///< This is 1 in a turn to the left, and −1 in one to the right.
  int waypoint = -1;   ///< The last waypoint at which the corridor was measured for it.
};

/// What only walls, exits, stairs and late starts need of an agent. A crowd in the open does not load it.
struct Itinerary {
  /// An agent with a gate arrives when it crosses its exit, when it crosses the doorway of its goal, or at a goal
  /// that is near a doorway.
  enum Finish : std::uint8_t { at_goal, at_exit, in_doorway, near_doorway };

  int start_step = 0;
  float stair_fraction = 1;
  Finish finish = at_goal;
  int exit = -1;
  int gate = 0;  ///< The gate that it walks to, or has left by. It may leave by any from `first_gate` up to `end_gate`.
  int first_gate = 0;
  int end_gate = 0;
  Vec3f aim{};     ///< The point of its gate that it walks to, and then the point at which it arrived.
  Vec2 swing{};    ///< How far beside its next waypoint it aims.
  Vec2 outward{};  ///< The direction in which it walks on after it has arrived.
  Lane lane;
};

struct alignas(16) Waypoint {
  Vec3f at;
  float left_m;  ///< The length of the route from this waypoint to the goal.
};

/// What the others see of an agent during a step.
struct alignas(16) Body {
  Vec2 position;
  Vec2 velocity;
  Vec2 heading;
  float height_m;
  float radius_m;
  float left_m;
  Agent::State state;
  std::uint8_t keep_right;
  int slot;  ///< Its index among the bodies in its cell.
  int cell;
};

/// A body's entry in the spatial hash.
struct alignas(16) HashEntry {
  Vec2 position;
  float radius_m;
  int agent;
};

/// All that a step of the crowd reads and writes. The hash wraps the plane round a grid whose sides are powers of two.
struct CrowdView {
  Agent* agents;
  Body* bodies;
  HashEntry* entries;
  int count;
  const Waypoint* waypoints;
  const int* obstacles;
  int obstacle_count;
  WallGrid walls;
  Heightfield heightfield;  ///< In a flat world the heightfield has no floors.
  AvoidanceSettings avoidance;
  float cell_m;
  float widest_m;  ///< The largest radius among the agents that give way.
  int columns;
  int rows;
  std::int64_t* first;  ///< The index of each cell's first entry, followed by the number of entries.
  int* counters;        ///< These count the agents that are lost, and those that have arrived.
  int step;
  Itinerary* itineraries;  ///< It is null if no agent needs one.
  const Gate* gates;

  WAKELINE_HOST_DEVICE int cell_of(int column, int row) const {
    return (row & (rows - 1)) * columns + (column & (columns - 1));
  }
  WAKELINE_HOST_DEVICE bool is_at_goal(const Agent& agent) const {
    return agent.next == agent.last && length(waypoints[agent.last].at.xy() - agent.location.at.xy()) <
                                           AvoidanceSettings::arrival_radii * agent.radius_m;
  }
  WAKELINE_HOST_DEVICE bool has_gate(int index) const {
    return gates != nullptr && itineraries[index].finish != Itinerary::at_goal;
  }
  /// Whether an agent arrives by passing through a gate.
  WAKELINE_HOST_DEVICE bool has_passage(int index) const {
    return has_gate(index) && itineraries[index].finish != Itinerary::near_doorway;
  }
  WAKELINE_HOST_DEVICE bool is_level(float a_m, float b_m) const {
    return heightfield.count == 0 || std::abs(a_m - b_m) < heightfield.height_m / 2;
  }
};

}  // namespace wakeline::navigation
