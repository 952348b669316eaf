#pragma once

#include <functional>

#include "kernels/navigation/throng.hpp"

namespace wakeline::navigation {

struct Trip {
  std::uint32_t id;
  Vec3 from;
  Vec3 to;
  double radius_m = 0.18;
  double speed_mps = 1.34;
  bool yields = true;
};

/// Where a crowd walks.
struct Venue {
  std::vector<Stroke> walls;
  Vec3 origin;
  Storeys storeys;

  /// Routes for discs of a radius.
  std::function<std::vector<Route>(std::span<const Query>, double radius_m, Stream&)> plan;

  /// On storeys, the floors of some points.
  std::function<std::vector<End>(const std::vector<Vec3>&, Stream&)> locate;
};

/// The floors of a mesh, with one roadmap for all.
Venue venue_in_mesh(Backend backend, const std::vector<Triangle>& mesh, const Mover& mover);

/// Agents who follow their routes, and avoid each other and the walls. Their order changes no one's path.
class Crowd {
 public:
  /// The trips must be in the order of their ids. The stream must outlive this.
  Crowd(Venue venue, std::vector<Trip> trips, const Manners& manners, Stream& stream);

  void advance();

  /// The state now: [agent][dimension] of position, velocity and acceleration, in the back end's memory. Those who
  /// arrived by the step that was last recorded are left out.
  void record(const std::array<double*, 3>& rows, int last_recorded);

  int dimensions() const { return venue_.storeys.count > 0 ? 3 : 2; }
  int step() const { return throng_.step; }

  /// Whether anyone is still on the way, as of the last look along the routes.
  bool is_moving() const { return arrived_ + stranded_ < walkers(); }
  int arrived() const { return arrived_; }
  int walkers() const { return throng_.count - throng_.obstacle_count; }

  const std::vector<Trip>& trips() const { return trips_; }
  std::vector<Agent> agents() const { return download(agents_.span(), stream_); }

  /// Those whose start is not in the free space.
  const std::vector<std::size_t>& outsiders() const { return outsiders_; }

  template <class Archive>
  void keep(Archive& archive) {
    std::vector<Agent> all = agents();
    std::vector<int> tally = download(tally_.span(), stream_);
    archive(all, tally, host_waypoints_, throng_.step, arrived_, stranded_);
    if (!archive.restoring()) return;
    refill(tally_, tally, stream_);
    place(all);
  }

 private:
  void size_hash();
  void plan_for_lost(std::vector<Agent>& all);
  void place(const std::vector<Agent>& all);

  Venue venue_;
  std::vector<Trip> trips_;
  Stream& stream_;
  Throng throng_{};
  WallIndex walls_;
  std::vector<double> clearances_m_;  ///< Agents of about one size share a roadmap, that of the largest.
  std::vector<Waypoint> host_waypoints_;
  std::vector<std::size_t> outsiders_;
  Buffer<Agent> agents_;
  Buffer<Body> bodies_;
  Buffer<Entry> entries_;
  Buffer<Waypoint> waypoints_;
  Buffer<int> obstacles_, tally_;
  Buffer<std::int64_t> first_;
  Buffer<std::byte> scratch_;
  int arrived_ = 0;
  int stranded_ = 0;
};

}  // namespace wakeline::navigation
