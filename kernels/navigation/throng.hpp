#pragma once

#include "kernels/navigation/storeys.hpp"
#include "kernels/navigation/walls.hpp"

namespace wakeline::navigation {

struct Agent {
  /// One who is stranded has no route or no speed, and only gives way. An obstacle goes straight, and gives way to no
  /// one.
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
  float least_left_m = INFINITY;  ///< Of its way, so far.
  float waited_s = 0;             ///< Since it last gained ground.
  float detour_s = 0;             ///< For so much longer it turns aside by
  Vec2 detour{};                  ///< this angle.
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
  float time_gap_s = 0.9F;  ///< That one keeps to those ahead.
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

}  // namespace wakeline::navigation
