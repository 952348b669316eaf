#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/GeodesicLine.hpp>
#include <numeric>

#include "kernels/navigation/planner.hpp"
#include "kernels/navigation/search.hpp"

namespace wakeline::navigation {
namespace {

using motion::Geodetic;

/// Finds the nearest of many arcs on the unit sphere, in a tree of balls.
class ArcIndex {
 public:
  struct Nearest {
    int arc = -1;
    double miss;
    double share = 0;
  };

  explicit ArcIndex(std::vector<Stroke> arcs) : arcs_(std::move(arcs)), order_(arcs_.size()), radii_(arcs_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    split(order_);
  }

  Nearest nearest(const Vec3& point, double reach) const {
    Nearest best{-1, reach};
    look(order_, point, best);
    return best;
  }

 private:
  /// The middle arc stands for those on both sides of it, which lie within a radius of its start.
  void split(std::span<int> arcs) {  // NOLINT(misc-no-recursion): its depth is the logarithm of the count.
    if (arcs.empty()) return;
    const auto start = [&](int arc) { return arcs_[arc][0]; };
    const auto farthest = [&](const Vec3& from) {
      return start(std::ranges::max(arcs, {}, [&](int arc) { return dot(start(arc) - from, start(arc) - from); }));
    };
    const Vec3 end = farthest(start(arcs[0]));
    const Vec3 axis = end - start(arcs[0]);
    const std::size_t half = arcs.size() / 2;
    std::ranges::nth_element(arcs, arcs.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](int arc) { return dot(start(arc), axis); });
    for (const int arc : arcs)
      radii_[arcs[half]] =
          std::max(radii_[arcs[half]], length(start(arc) - start(arcs[half])) + length(arcs_[arc][1] - start(arc)));
    split(arcs.first(half));
    split(arcs.subspan(half + 1));
  }

  double gap(std::span<const int> arcs, const Vec3& point) const {
    return arcs.empty() ? motion::unlimited
                        : length(point - arcs_[arcs[arcs.size() / 2]][0]) - radii_[arcs[arcs.size() / 2]];
  }

  void look(std::span<const int> arcs, const Vec3& point, Nearest& best) const {  // NOLINT(misc-no-recursion)
    if (gap(arcs, point) > best.miss) return;
    const std::size_t half = arcs.size() / 2;
    const auto& [from, to] = arcs_[arcs[half]];
    const Vec3 ahead = unit(across(to - from, from));
    const double whole = std::atan2(dot(to - from, ahead), dot(to, from));
    const double angle = std::clamp(std::atan2(dot(point - from, ahead), dot(point, from)), 0.0, whole);
    const double miss = length(from * std::cos(angle) + ahead * std::sin(angle) - point);
    if (miss < best.miss) best = {arcs[half], miss, angle / whole};
    std::array sides{arcs.first(half), arcs.subspan(half + 1)};
    if (gap(sides[1], point) < gap(sides[0], point)) std::swap(sides[0], sides[1]);
    for (const std::span<const int> side : sides) look(side, point, best);
  }

  std::vector<Stroke> arcs_;
  std::vector<int> order_;
  std::vector<double> radii_;
};

class NetworkPlanner : public Planner {
 public:
  NetworkPlanner(Backend backend, motion::Network network, double reach_m)
      : network_(std::move(network)),
        reach_m_(reach_m),
        index_(strokes([](const Geodetic& node) { return axes_at(node).up; })),
        searcher_(backend, make_graph()) {}

  std::vector<Route> plan(std::span<const Query> queries, Stream& stream) override {
    const SharedGoals shared(queries);
    std::vector<Vec3> points;
    for (const Query& query : queries) points.push_back(query.from);
    const std::vector<Joint> from = snap(points);
    const std::vector<Joint> to = snap(shared.goals);
    const Paths paths = searcher_.search(links(from, true), links(to, false), shared.goal_of, stream);
    std::vector<Route> routes(queries.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (std::size_t i = 0; i < queries.size(); ++i) routes[i] = route(from[i], paths[i], to[shared.goal_of[i]]);
    return routes;
  }

  std::vector<Stroke> outline() const override { return strokes(point_of); }

 private:
  struct Joint {
    int edge = -1;
    double along_m = 0;
    Geodetic place;
  };

  static Vec3 point_of(const Geodetic& place) {
    return {std::remainder(place.longitude_deg, 360), place.latitude_deg, 0};
  }

  static double apart_m(const Geodetic& a, const Geodetic& b) {
    // For a chord this short the curvature adds less than a micrometre.
    double length_m = length(to_ecef(a) - to_ecef(b));
    if (length_m > 900)
      GeographicLib::Geodesic::WGS84().Inverse(a.latitude_deg, a.longitude_deg, b.latitude_deg, b.longitude_deg,
                                               length_m);
    return length_m;
  }

  std::vector<Stroke> strokes(Vec3 (*place_of)(const Geodetic&)) const {
    std::vector<Stroke> all;
    all.reserve(network_.edges.size());
    for (const motion::Network::Edge& edge : network_.edges)
      all.push_back({place_of(network_.nodes[edge.from]), place_of(network_.nodes[edge.to])});
    return all;
  }

  Graph make_graph() {
    Graph graph;
    for (const Geodetic& node : network_.nodes) graph.places.push_back(to_ecef(node));
    for (const auto& [from, to, rules] : network_.edges) {
      const double length_m = lengths_m_.emplace_back(apart_m(network_.nodes[from], network_.nodes[to]));
      graph.edges.push_back({from, to, length_m});
      if (!rules.one_way) graph.edges.push_back({to, from, length_m});
      graph.longest_link = std::max(graph.longest_link, length_m);
    }
    nodes = network_.nodes.size();
    edges = network_.edges.size();
    return graph;
  }

  std::vector<Joint> snap(const std::vector<Vec3>& points) const {
    std::vector<Joint> joints(points.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto [edge, miss, share] =
          index_.nearest(motion::axes_at({points[i].y, points[i].x}).up, reach_m_ / motion::equator_radius_m);
      if (edge < 0) continue;
      const Geodetic& from = network_.nodes[network_.edges[edge].from];
      const Geodetic& to = network_.nodes[network_.edges[edge].to];
      Joint& joint = joints[i] = {edge, share * lengths_m_[edge]};
      GeographicLib::Geodesic::WGS84()
          .InverseLine(from.latitude_deg, from.longitude_deg, to.latitude_deg, to.longitude_deg)
          .Position(joint.along_m, joint.place.latitude_deg, joint.place.longitude_deg);
      if (joint.along_m < at_node_m) joint = {edge, 0, from};
      if (joint.along_m > lengths_m_[edge] - at_node_m) joint = {edge, lengths_m_[edge], to};
    }
    return joints;
  }

  /// One who is at the end of a one-way edge is at its junction, and may take any way from there.
  Links links(const std::vector<Joint>& joints, bool leaving) const {
    Links all;
    for (const Joint& joint : joints) {
      if (joint.edge >= 0) {
        const auto& [from, to, rules] = network_.edges[joint.edge];
        const double left_m = lengths_m_[joint.edge] - joint.along_m;
        if (!rules.one_way || !leaving || joint.along_m == 0) all.add(from, joint.along_m);
        if (!rules.one_way || leaving || left_m == 0) all.add(to, left_m);
      }
      all.close();
    }
    return all;
  }

  Route route(const Joint& from, std::span<const int> path, const Joint& to) const {
    if (from.edge < 0 || to.edge < 0) return {.starts_outside = from.edge < 0, .ends_outside = to.edge < 0};
    if (from.edge == to.edge && (to.along_m >= from.along_m || !network_.edges[from.edge].rules.one_way)) {
      path = {};
    } else if (path.empty()) {
      return {};
    }
    Route route{{point_of(from.place)}, 0};
    Geodetic last = from.place;
    for (std::size_t i = 0; i <= path.size(); ++i) {
      const Geodetic& next = i < path.size() ? network_.nodes[path[i]] : to.place;
      if (point_of(next) == route.waypoints.back()) continue;
      route.waypoints.push_back(point_of(next));
      route.length += apart_m(std::exchange(last, next), next);
    }
    return route;
  }

  static constexpr double at_node_m = 0.02;

  motion::Network network_;
  double reach_m_;
  std::vector<double> lengths_m_;
  ArcIndex index_;
  Searcher searcher_;
};

}  // namespace

std::unique_ptr<Planner> plan_on_network(Backend backend, motion::Network network, double reach_m) {
  return std::make_unique<NetworkPlanner>(backend, std::move(network), reach_m);
}

}  // namespace wakeline::navigation
