#include "kernels/navigation/plane.hpp"
#include "kernels/navigation/roadmap.hpp"

namespace wakeline::navigation {
namespace {

/// A shortest path bends only round corners, so these nodes give it at any scale, with no voxels.
class WallPlanner : public Roadmap<Plane> {
 public:
  WallPlanner(Backend backend, const std::vector<Stroke>& walls, double radius_m) : walls_(walls) {
    const Box box = Box::around(walls);
    origin_ = box.middle();
    const double extent_m = length(box.high - box.low);
    const double slack_m = 1e-3 * radius_m + 2e-7 * extent_m;
    index_ = {backend, walls, origin_, radius_m};
    const WallIndex on_host(Backend::cpu, walls, origin_, 2.2 * radius_m);

    std::vector<Spot> spots;
    std::vector<Plane::Corner> corners;
    for (std::size_t i = 0, ring = 0; i < walls.size(); ++i) {
      const bool closes = walls[i][1] == walls[ring][0];
      const Stroke& next = walls[closes ? std::exchange(ring, i + 1) : i + 1];
      const Vec3 in = walls[i][1] - walls[i][0];
      const Vec3 out = next[1] - next[0];
      const double turn = std::atan2(-cross(in, out).z + 0.0, dot(in, out));
      // A rim of few nodes stands out by up to 8%, which could close a gap to a wall nearby.
      const WallGrid& grid = on_host.grid();
      const Vec2 tip = Point::of(next[0] - origin_).level();
      const bool is_tight = std::ranges::any_of(grid.near(tip), [&](int wall) {
        const double apart_m = length(grid.walls[wall].towards(tip));
        return apart_m > 1.99 * radius_m && apart_m < 2.2 * radius_m;
      });
      const int count = static_cast<int>(std::ceil(turn / (motion::pi / (is_tight ? 24 : 4)) - 1e-6));
      for (int k = 0; k < count; ++k) {
        const double half = turn / count / 2;
        const double angle = std::atan2(in.x, -in.y) - (2 * k + 1) * half;
        const Vec3 outward{std::cos(angle), std::sin(angle), 0};
        const Point place = Point::of(next[0] + outward * ((radius_m + slack_m) / std::cos(half)) - origin_);
        const auto is_near = [&](int wall) {
          return grid.walls[wall].square_distance(place.level()) < radius_m * radius_m;
        };
        if (std::ranges::any_of(grid.near(place.level()), is_near)) continue;
        spots.push_back({place, static_cast<int>(corners.size())});
        corners.push_back({Point::of(outward).level(), static_cast<float>(std::sin(half) + 0.01)});
      }
    }
    corners_ = upload(backend, corners);
    space_ = {index_.grid(), corners_.data(), static_cast<float>(radius_m)};
    Stream stream(backend);
    connect(std::move(spots), motion::unlimited, extent_m, stream);
  }

  std::vector<Stroke> outline() const override { return walls_; }

 private:
  std::vector<Stroke> walls_;
  WallIndex index_;
  Buffer<Plane::Corner> corners_;
};

}  // namespace

std::unique_ptr<Planner> plan_among_walls(Backend backend, const std::vector<Stroke>& walls, double radius_m) {
  return std::make_unique<WallPlanner>(backend, walls, radius_m);
}

}  // namespace wakeline::navigation
