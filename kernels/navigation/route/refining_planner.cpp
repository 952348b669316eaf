#include <numeric>

#include "kernels/navigation/route/mesh_planner.hpp"

namespace wakeline::navigation {
namespace {

struct RefinementCuts {
  /// A route is in doubt if it may be this many times as long as it need be. Roadmaps differ by less among themselves.
  double max_detour = 1.1;
  /// Three halvings bring a voxel to 1/32 of the radius, which decides all passages but those within 9% of the width.
  std::size_t max_levels = 4;
  /// A finer level has at most so many voxels for a flyer, and columns for a walker. Each takes a CPU core seconds.
  double max_flyer_voxels = 0x1p23;
  double max_walker_columns = 0x1p21;
  /// Where the limits on voxels allow no side under this fraction of the last one, another level would decide little.
  double max_side_fraction = 0.75;
  /// Voxels that are larger than this fraction of the radius can fill a passage that the mover fits through.
  double max_seeing_voxel_radii = 0.5;
};
constexpr RefinementCuts refinement_cuts;

/// Returns the sum of the angles by which a route turns. A walker's rises and falls are not its choice.
double turning_rad(const Route& route, bool flies) {
  double sum_rad = 0;
  Vec3 last;
  for (std::size_t i = 1; i < route.waypoints.size(); ++i) {
    Vec3 leg = route.waypoints[i] - route.waypoints[i - 1];
    if (!flies) leg.z = 0;
    if (length(leg) == 0) continue;
    if (length(last) > 0) sum_rad += std::atan2(length(cross(last, leg)), dot(last, leg));
    last = leg;
  }
  return sum_rad;
}

/// Voxels thicken walls, so their routes are safe but miss narrow passages. A second roadmap in the same voxels, for a
/// mover that is thinner by as much, misses none. Where that finds a much shorter route, the query is asked again in
/// finer voxels. Roadmaps are built when a query first needs them, and no answer depends on another query.
template <class Space>
class RefiningPlanner : public Planner {
 public:
  RefiningPlanner(Backend backend, std::vector<Triangle> mesh, const Mover& mover)
      : backend_(backend), mesh_(std::move(mesh)), mover_(mover), is_finest_(mover.voxel_m > 0) {
    const Planner& first = *levels_.emplace_back(std::make_unique<MeshPlanner<Space>>(backend, mesh_, mover)).safe;
    nodes = first.nodes;
    edges = first.edges;
    voxel_m = first.voxel_m;
  }

  std::vector<Route> plan(std::span<const Query> queries, Stream& stream) override {
    std::vector<Route> routes = levels_[0].safe->plan(queries, stream);
    std::vector<std::size_t> doubted(queries.size());
    std::iota(doubted.begin(), doubted.end(), 0);
    for (std::size_t level = 0;; ++level) {
      keep_doubted(levels_[level], queries, routes, doubted, stream);
      if (doubted.empty() || !has_level(level + 1)) return routes;
      std::vector<Route> finer = levels_[level + 1].safe->plan(chosen(queries, doubted), stream);
      for (std::size_t i = 0; i < doubted.size(); ++i) {
        Route& route = routes[doubted[i]];
        if (route.waypoints.empty() || finer[i].length < route.length) route = std::move(finer[i]);
        route.possible_length = geometry::absent;
      }
    }
  }

  std::vector<LineSegment> outline() const override { return levels_[0].safe->outline(); }

 private:
  struct Level {
    std::unique_ptr<MeshPlanner<Space>> safe;
    std::unique_ptr<MeshPlanner<Space>> optimistic;  ///< It uses the voxels of `safe`.
  };

  static std::vector<Query> chosen(std::span<const Query> queries, const std::vector<std::size_t>& indices) {
    std::vector<Query> some(indices.size());
    std::ranges::transform(indices, some.begin(), [&](std::size_t index) { return queries[index]; });
    return some;
  }

  static bool is_near(const Route& route, double shortest_m) {
    return route.length <= refinement_cuts.max_detour * shortest_m;
  }

  /// Leaves the queries that may have a much shorter route than they have, and gives each that route's length.
  void keep_doubted(Level& level, std::span<const Query> queries, std::vector<Route>& routes,
                    std::vector<std::size_t>& doubted, Stream& stream) {
    const auto straight_m = [&](std::size_t index) {
      const std::vector<Vec3>& points = routes[index].waypoints;
      return length(points.empty() ? queries[index].to - queries[index].from : points.back() - points.front());
    };
    std::erase_if(doubted, [&](std::size_t index) { return is_near(routes[index], straight_m(index)); });
    if (doubted.empty()) return;
    if (level.safe->voxel_m > refinement_cuts.max_seeing_voxel_radii * mover_.radius_m) {
      std::erase_if(doubted,
                    [&](std::size_t index) { return routes[index].starts_outside || routes[index].ends_outside; });
      for (const std::size_t index : doubted) routes[index].possible_length = straight_m(index);
      return;
    }
    // A wall's voxel and the mover's own each take up to a diagonal from the clearance.
    const double margin_m = 2 * std::sqrt(Space::directions / 2.0) * level.safe->voxel_m;
    if (!level.optimistic)
      level.optimistic = std::make_unique<MeshPlanner<Space>>(*level.safe, mover_.radius_m - margin_m, stream);
    const std::vector<Route> thin = level.optimistic->plan(chosen(queries, doubted), stream);
    for (std::size_t i = 0; i < doubted.size(); ++i) {
      // A wider berth lengthens each turn.
      if (!thin[i].waypoints.empty() &&
          !is_near(routes[doubted[i]], thin[i].length + margin_m * turning_rad(thin[i], mover_.flies)))
        routes[doubted[i]].possible_length = thin[i].length;
    }
    std::erase_if(doubted, [&](std::size_t index) { return std::isnan(routes[index].possible_length); });
  }

  /// Builds the level after the last one, if it is asked for and there can be one.
  bool has_level(std::size_t level) {
    if (level < levels_.size()) return true;
    if (is_finest_ || level == refinement_cuts.max_levels) return false;
    const double last_m = levels_.back().safe->voxel_m;
    Mover finer = mover_;
    finer.voxel_m = last_m / 2;
    const VoxelLayout layout(mesh_, finer);
    const double columns = layout.counts.x * layout.counts.y;
    is_finest_ = layout.side_m > refinement_cuts.max_side_fraction * last_m ||
                 (mover_.flies ? columns * layout.counts.z > refinement_cuts.max_flyer_voxels
                               : columns > refinement_cuts.max_walker_columns);
    if (!is_finest_) levels_.emplace_back(std::make_unique<MeshPlanner<Space>>(backend_, mesh_, finer));
    return !is_finest_;
  }

  Backend backend_;
  std::vector<Triangle> mesh_;
  Mover mover_;
  bool is_finest_;  ///< The user has chosen the voxels, or finer ones would be too many.
  std::vector<Level> levels_;
};

}  // namespace

std::unique_ptr<Planner> plan_in_mesh(Backend backend, std::vector<Triangle> mesh, const Mover& mover) {
  if (mover.flies) return std::make_unique<RefiningPlanner<Volume>>(backend, std::move(mesh), mover);
  return std::make_unique<RefiningPlanner<Heightfield>>(backend, std::move(mesh), mover);
}

}  // namespace wakeline::navigation
