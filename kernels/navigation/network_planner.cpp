#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/GeodesicLine.hpp>

#include "kernels/navigation/arc_index.hpp"
#include "kernels/navigation/search.hpp"

namespace wakeline::navigation {
namespace {

using motion::Geodetic;

/// The nodes that all reach each other, if they are most of a large network. Else none.
std::vector<bool> core_of(const motion::Network& network) {
  const std::size_t count = network.nodes.size();
  constexpr std::size_t tries = 8;
  if (count < 1000) return {};
  std::array ways{std::vector<std::vector<int>>(count), std::vector<std::vector<int>>(count)};
  for (const auto& [from, to, rules] : network.edges) {
    ways[0][from].push_back(to), ways[1][to].push_back(from);
    if (!rules.one_way) ways[0][to].push_back(from), ways[1][from].push_back(to);
  }
  for (std::size_t hub = count / tries / 2; hub < count; hub += count / tries) {
    std::vector<bool> core(count, true);
    for (const auto& onward : ways) {
      std::vector<bool> reached(count);
      for (std::vector open{static_cast<int>(hub)}; !open.empty();) {
        const int node = open.back();
        open.pop_back();
        if (!reached[node] && core[node]) open.insert(open.end(), onward[node].begin(), onward[node].end());
        reached[node] = core[node];
      }
      core = reached;
    }
    if (2 * std::ranges::count(core, true) > std::ssize(core)) return core;
  }
  return {};
}

class NetworkPlanner : public Planner {
 public:
  NetworkPlanner(Backend backend, motion::Network network, double reach_m)
      : network_(std::move(network)),
        reach_m_(reach_m),
        index_(strokes([](const Geodetic& node) { return axes_at(node).up; })),
        searcher_(backend, make_graph()) {}

  /// Maps have stubs that lead nowhere. A query that fails tries again from the core, where that is hardly farther.
  std::vector<Route> plan(std::span<const Query> queries, Stream& stream) override {
    std::vector<Route> routes = attempt(queries, false, stream);
    std::vector<Query> failed;
    for (std::size_t i = 0; i < routes.size() && !in_core_.empty(); ++i) {
      if (routes[i].waypoints.empty()) failed.push_back(queries[i]);
    }
    std::vector<Route> again = attempt(failed, true, stream);
    for (std::size_t i = 0, next = 0; next < again.size(); ++i) {
      if (routes[i].waypoints.empty()) routes[i] = std::move(again[next++]);
    }
    return routes;
  }

  std::vector<Stroke> outline() const override { return strokes(point_of); }

 private:
  std::vector<Route> attempt(std::span<const Query> queries, bool prefers_core, Stream& stream) {
    const SharedGoals shared(queries);
    std::vector<Vec3> points;
    for (const Query& query : queries) points.push_back(query.from);
    const std::vector<Joint> from = snap(points, prefers_core);
    const std::vector<Joint> to = snap(shared.goals, prefers_core);
    const Paths paths = searcher_.search(links(from, true), links(to, false), shared.goal_of, stream);
    std::vector<Route> routes(queries.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (std::size_t i = 0; i < queries.size(); ++i) routes[i] = route(from[i], paths[i], to[shared.goal_of[i]]);
    return routes;
  }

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
    const std::vector<bool> core = core_of(network_);
    for (const auto& [from, to, rules] : network_.edges) {
      if (!core.empty()) in_core_.push_back(core[from] && core[to]);
      const double length_m = lengths_m_.emplace_back(apart_m(network_.nodes[from], network_.nodes[to]));
      graph.edges.push_back({from, to, length_m});
      if (!rules.one_way) graph.edges.push_back({to, from, length_m});
      graph.longest_link = std::max(graph.longest_link, length_m);
    }
    nodes = network_.nodes.size();
    edges = network_.edges.size();
    return graph;
  }

  std::vector<Joint> snap(const std::vector<Vec3>& points, bool prefers_core) const {
    std::vector<Joint> joints(points.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Vec3 up = motion::axes_at({points[i].y, points[i].x}).up;
      ArcIndex::Nearest nearest = index_.nearest(up, reach_m_ / motion::equator_radius_m, {});
      if (prefers_core && nearest.arc >= 0) {
        const ArcIndex::Nearest core =
            index_.nearest(up, nearest.miss + hardly_farther_m / motion::equator_radius_m, in_core_);
        if (core.arc >= 0) nearest = core;
      }
      const auto [edge, miss, share] = nearest;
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
  Joins links(const std::vector<Joint>& joints, bool leaving) const {
    Joins all;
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
  static constexpr double hardly_farther_m = 200;

  motion::Network network_;
  double reach_m_;
  std::vector<double> lengths_m_;
  std::vector<bool> in_core_;  ///< For each edge.
  ArcIndex index_;
  Searcher searcher_;
};

}  // namespace

std::unique_ptr<Planner> plan_on_network(Backend backend, motion::Network network, double reach_m) {
  return std::make_unique<NetworkPlanner>(backend, std::move(network), reach_m);
}

}  // namespace wakeline::navigation
