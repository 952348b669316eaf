#include "services/formats/network/turn_restriction.hpp"

#include <algorithm>

#include "common/base/strings.hpp"
#include "services/formats/network/tag_values.hpp"

namespace wakeline {
namespace {

using NodePath = std::vector<int>;

bool is_restriction(std::string_view kind) {
  return (kind.starts_with("no_") || kind.starts_with("only_")) && !kind.ends_with("_on_red");
}

/// Returns each way to pass the via members from end to end. Their order in the relation does not matter.
std::vector<NodePath> via_paths(std::vector<NodePath> ways) {
  NodePath path = ways.back();
  ways.pop_back();
  for (int idle_ends = 0; !ways.empty();) {
    const auto next = std::ranges::find_if(
        ways, [&](const NodePath& way) { return way.front() == path.back() || way.back() == path.back(); });
    if (next == ways.end()) {
      if (++idle_ends == 2) return {};
      std::ranges::reverse(path);
      continue;
    }
    if (next->front() != path.back()) std::ranges::reverse(*next);
    path.insert(path.end(), next->begin() + 1, next->end());
    ways.erase(next);
  }
  if (path.size() == 1) return {path};
  return {path, {path.rbegin(), path.rend()}};
}

/// The nodes next to one on a way. There are two if the way was not split there.
NodePath neighbours_on(const NodePath& way, int node) {
  NodePath found;
  for (std::size_t i = 1; i < way.size(); ++i) {
    if (way[i - 1] == node) found.push_back(way[i]);
    if (way[i] == node) found.push_back(way[i - 1]);
  }
  return found;
}

/// Whether a manoeuvre has the shape that the restriction names.
bool has_shape(const NodePath& path, const std::string& kind, std::span<const geometry::Geodetic> nodes) {
  if (path.back() < 0) return true;
  const auto course_deg = [&](int from, int to) {
    return geometry::course_deg(axes_at(nodes[from]).inward(to_ecef(nodes[to]) - to_ecef(nodes[from])));
  };
  const double right_deg = std::remainder(course_deg(path.end()[-2], path.back()) - course_deg(path[0], path[1]), 360);
  constexpr double straight_deg = 45;
  if (kind.ends_with("straight_on")) return std::abs(right_deg) < straight_deg;
  if (kind.ends_with("u_turn")) return std::abs(right_deg) > 180 - straight_deg;
  if (kind.ends_with("left_turn")) return right_deg < 0;
  return !kind.ends_with("right_turn") || right_deg > 0;
}

/// Lists the manoeuvres from one way to another. Where the members allow several, the restriction's kind picks.
std::vector<NodePath> paths_between(const NodePath& from, const NodePath& to, const TurnRestriction& restriction,
                                    std::span<const geometry::Geodetic> nodes) {
  std::vector<NodePath> paths;
  for (const NodePath& via : via_paths(restriction.via)) {
    for (const int before : neighbours_on(from, via.front())) {
      for (const int after : to.empty() ? NodePath{-1} : neighbours_on(to, via.back())) {
        if (before < 0) continue;
        NodePath& path = paths.emplace_back(1, before);
        path.insert(path.end(), via.begin(), via.end());
        path.push_back(after);
      }
    }
  }
  const auto fits = [&](const NodePath& path) { return has_shape(path, restriction.kind, nodes); };
  if (std::ranges::any_of(paths, fits)) std::erase_if(paths, std::not_fn(fits));
  return paths;
}

}  // namespace

std::string restriction_kind(const Tags& tags, Travel travel) {
  const std::string type = tags("type");
  if (travel == Travel::ship || !type.starts_with("restriction")) return "";
  const std::string_view modes = travel == Travel::car ? "motorcar motor_vehicle vehicle" : "foot";
  std::vector<std::string> keys;
  for (const std::string_view mode : split(modes, " ")) keys.push_back("restriction:" + std::string(mode));
  if (std::ranges::count(keys, type) > 0 || (type == "restriction" && travel == Travel::car))
    keys.emplace_back("restriction");
  const std::string exceptions = tags("except");
  if (std::ranges::any_of(split(exceptions, ";, "), [&](std::string_view mode) { return is_one_of(mode, modes); }))
    return "";
  for (const std::string& key : keys) {
    std::string usual = tags(key.c_str());
    if (is_restriction(usual)) return usual;
    for (const std::string& kind : conditional_values(tags((key + ":conditional").c_str()))) {
      if (is_restriction(kind)) return kind;
    }
    if (!usual.empty()) break;
  }
  return "";
}

std::optional<std::vector<geometry::Network::Restriction>> manoeuvres_of(const TurnRestriction& restriction,
                                                                         std::span<const geometry::Geodetic> nodes) {
  if (restriction.from.empty() || restriction.via.empty() || restriction.to.empty()) return std::nullopt;
  std::vector<geometry::Network::Restriction> manoeuvres;
  const auto is_cut = [](const NodePath& way) { return way.empty() || std::ranges::count(way, -1) > 0; };
  if (std::ranges::any_of(restriction.via, is_cut)) return manoeuvres;
  const bool mandatory = restriction.kind.starts_with("only_");
  bool joins = true;
  for (const NodePath& from : restriction.from) {
    for (const NodePath& to : restriction.to) {
      if (from.empty() || (to.empty() && !mandatory)) continue;
      const std::vector<NodePath> paths = paths_between(from, to, restriction, nodes);
      joins = joins && (!paths.empty() || is_cut(from));
      for (const NodePath& path : paths) manoeuvres.push_back({path, mandatory});
    }
  }
  return joins || !manoeuvres.empty() ? std::optional(manoeuvres) : std::nullopt;
}

}  // namespace wakeline
