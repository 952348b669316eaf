#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/compute/stream.hpp"
#include "kernels/geometry/network.hpp"
#include "kernels/navigation/space/shapes.hpp"

namespace wakeline::navigation {

struct Query {
  Vec3 from;
  Vec3 to;
};

struct Route {
  std::vector<Vec3> waypoints;  ///< There are none if the goal is unreachable.
  double length = geometry::absent;
  bool starts_outside = false;  ///< The start lies outside the free space.
  bool ends_outside = false;

  /// In a mesh whose voxels cannot tell whether a much shorter way is wide enough, this is that way's length.
  double possible_length = geometry::absent;

  // Only a network gives these.
  double start_offset_m = geometry::absent;  ///< How far the query's start is from where it joins the network.
  double goal_offset_m = geometry::absent;
  double time_s = geometry::absent;
};

/// Answers queries in one world.
class Planner {
 public:
  virtual ~Planner() = default;

  virtual std::vector<Route> plan(std::span<const Query> queries, Stream& stream) = 0;

  /// Returns the world's walls or ways, for a picture.
  virtual std::vector<LineSegment> outline() const = 0;

  std::size_t nodes = 0;
  std::size_t edges = 0;
  double voxel_m = 0;
};

/// Square cells of side 1. The centre of each is at its column and its row.
struct CellMap {
  int columns = 0;
  int rows = 0;
  std::vector<bool> passable;

  bool is_passable(int column, int row) const {
    return column >= 0 && row >= 0 && column < columns && row < rows &&
           passable[std::size_t{1} * row * columns + column];
  }
  std::vector<LineSegment> walls() const;
};

/// Plans with moves to the eight neighbours of a cell, and cuts no corner.
std::unique_ptr<Planner> plan_on_cells(Backend backend, CellMap map);

/// How fast a network is travelled, and whether a route has the least time or the least length.
struct Pace {
  double max_speed_mps = geometry::unlimited;
  double default_speed_mps = 1;  ///< This is the speed on an edge that has no limit.
  bool fastest = false;
};

/// Points are longitude and latitude. They join at the nearest edge, if that is within reach.
std::unique_ptr<Planner> plan_on_network(Backend backend, geometry::Network network, double reach_m,
                                         const Pace& pace = {});

/// Plans for a disc. The walls are closed rings, and each wall follows the one before it in its ring.
std::unique_ptr<Planner> plan_among_walls(Backend backend, const std::vector<LineSegment>& walls, double radius_m);

/// A walker is an upright cylinder, and a flyer is a ball.
struct Mover {
  bool flies = false;
  double radius_m = 0.6;
  double height_m = 2;
  double step_m = 0.8;
  double slope_deg = 45;
  /// With 0 the voxels' side follows from the radius. It grows if there would be too many voxels.
  double voxel_m = 0;
};

/// Unless the mover has a `voxel_m`, finer voxels are taken for the queries that a narrow passage matters to.
std::unique_ptr<Planner> plan_in_mesh(Backend backend, std::vector<Triangle> mesh, const Mover& mover);

/// The goals that differ, and which of them each query has.
struct SharedGoals {
  explicit SharedGoals(std::span<const Query> queries);

  std::vector<Vec3> goals;
  std::vector<int> goal_of;
};

/// Drops the waypoints that repeat the one before, and measures the rest.
Route straight_route(std::vector<Vec3> waypoints);

}  // namespace wakeline::navigation
