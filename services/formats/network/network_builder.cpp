#include "services/formats/network/network_builder.hpp"

#include <map>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline {

std::int64_t position_key(const geometry::Geodetic& position) {
  constexpr std::int64_t per_degree = 10'000'000;
  constexpr std::int64_t circle = 360 * per_degree;
  const std::int64_t north = std::llround(position.latitude_deg * per_degree);
  const std::int64_t east = std::abs(north) == 90 * per_degree
                                ? 0
                                : (std::llround(position.longitude_deg * per_degree) % circle + circle) % circle;
  return north * circle + east;
}

int NetworkBuilder::node_at(const LinePoint& point) {
  const auto [node, is_new] = nodes_.try_emplace(point.key, static_cast<int>(network_.nodes.size()));
  if (is_new)
    network_.nodes.push_back({point.position.latitude_deg, std::remainder(point.position.longitude_deg, 360)});
  if (network_.nodes.size() > max_network_points)
    throw InputError("{}: has over {} points on its ways; cut out the part that you need", path_, max_network_points);
  return node->second;
}

int NetworkBuilder::find_node(std::int64_t key) const {
  const auto node = nodes_.find(key);
  return node == nodes_.end() ? -1 : node->second;
}

void NetworkBuilder::add_line(std::span<const LinePoint> points, const Way& way) {
  count_sides(points, way);
  for (std::size_t i = 1; i < points.size(); ++i) {
    const int from = node_at(points[i - 1]);
    const int to = node_at(points[i]);
    if (from == to) continue;
    // Rounding can part two points that are all but the same, and an edge needs a direction.
    if (length(to_ecef(network_.nodes[from]) - to_ecef(network_.nodes[to])) < 1e-3) network_.nodes[to].height_m += 1e-2;
    network_.edges.push_back({way.reversed ? to : from, way.reversed ? from : to, way.rules});
    if (!way.backward) continue;
    network_.edges.back().rules.one_way = true;
    network_.edges.push_back({to, from, network_.edges.back().rules});
    network_.edges.back().rules.speed_mps = way.backward->speed_mps;
    network_.edges.back().rules.destination_only = way.backward->destination_only;
  }
}

/// Left-hand traffic goes round a roundabout clockwise, so it bends to the right.
void NetworkBuilder::count_sides(std::span<const LinePoint> points, const Way& way) {
  stated_sides_ += way.left_hand ? 1 : -1;
  for (std::size_t i = 2; way.rules.roundabout && i < points.size(); ++i) {
    const geometry::Vec3 corner = to_ecef(points[i - 1].position);
    const double leftward =
        dot(cross(corner - to_ecef(points[i - 2].position), to_ecef(points[i].position) - corner), corner);
    if (leftward != 0) roundabout_bends_ += (leftward < 0) == way.reversed ? -1 : 1;
  }
}

void NetworkBuilder::add_barrier(std::int64_t key, Access access) {
  if (access != Access::open) barriers_.emplace_back(key, access);
}

bool NetworkBuilder::add_restriction(const TurnRestriction& restriction) {
  const auto manoeuvres = manoeuvres_of(restriction, network_.nodes);
  if (!manoeuvres) {
    ++broken_restrictions_;
    return false;
  }
  restrictions_ += manoeuvres->empty() ? 0 : 1;
  network_.restrictions.insert(network_.restrictions.end(), manoeuvres->begin(), manoeuvres->end());
  return true;
}

/// A closed node becomes a dead end for each of its neighbours. The edges at a node for destinations become such too.
/// Returns the number of those nodes.
std::int64_t NetworkBuilder::apply_barriers() {
  std::vector<Access> access(network_.nodes.size(), Access::open);
  for (const auto& [key, own] : barriers_) {
    if (const int node = find_node(key); node >= 0) access[node] = std::min(access[node], own);
  }
  std::map<std::pair<int, int>, int> dead_ends;
  const auto seen_from = [&](int node, int neighbour) {
    if (node < 0 || neighbour < 0 || access[node] != Access::closed) return node;
    const auto [entry, is_new] = dead_ends.try_emplace({node, neighbour}, static_cast<int>(network_.nodes.size()));
    if (is_new) network_.nodes.push_back(network_.nodes[node]);
    return entry->second;
  };
  for (geometry::Network::Edge& edge : network_.edges) {
    edge.rules.destination_only |= access[edge.from] == Access::destination || access[edge.to] == Access::destination;
    edge = {seen_from(edge.from, edge.to), seen_from(edge.to, edge.from), edge.rules};
  }
  for (geometry::Network::Restriction& restriction : network_.restrictions) {
    const std::vector<int> nodes = restriction.nodes;
    restriction.nodes[0] = seen_from(nodes[0], nodes[1]);
    for (std::size_t i = 1; i < nodes.size(); ++i) restriction.nodes[i] = seen_from(nodes[i], nodes[i - 1]);
  }
  return std::ssize(access) - std::ranges::count(access, Access::open);
}

NetworkFile NetworkBuilder::take() {
  const std::int64_t barriers = apply_barriers();
  network_.left_hand = stated_sides_ > 0 || roundabout_bends_ > 0;
  const auto remark = [&](std::int64_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) network_.remarks += fmt::format(", {}{}", counted(count, noun), rest);
  };
  remark(restrictions_, "turn restriction", "");
  remark(barriers, "barrier", "");
  remark(broken_restrictions_, "malformed restriction", " left out");
  remark(skipped_lines_, "closed or other line", " left out");
  return std::move(network_);
}

}  // namespace wakeline
