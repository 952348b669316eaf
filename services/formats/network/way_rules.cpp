#include "services/formats/network/way_rules.hpp"

#include <algorithm>
#include <map>

#include "common/base/strings.hpp"
#include "services/formats/network/access.hpp"
#include "services/formats/network/tag_values.hpp"

namespace wakeline {
namespace {

struct RoadKind {
  double speed_kmph;
  double width_m;
};

/// Returns the defaults for a road with no tags of speed and width, or null if it is no road.
const RoadKind* road_kind(const std::string& highway) {
  static const std::map<std::string, RoadKind> kinds{
      {"motorway", {120, 10}}, {"trunk", {90, 8}},        {"primary", {70, 7}},     {"secondary", {60, 7}},
      {"tertiary", {50, 6}},   {"unclassified", {50, 5}}, {"residential", {30, 5}}, {"living_street", {10, 4}},
      {"service", {20, 4}},    {"road", {30, 5}}};
  const auto kind = kinds.find(replaced(highway, "_link", ""));
  return kind == kinds.end() ? nullptr : &kind->second;
}

/// Reads a speed limit: a number, or a country's code and a zone, as in "DE:urban" and "FR:zone30".
std::optional<double> parse_speed_mps(const std::string& value) {
  constexpr double kmph = 1 / 3.6;
  constexpr double knot = 1852.0 / 3600;
  static const std::map<std::string_view, double> units{{"", kmph},       {"km/h", kmph},  {"kmh", kmph}, {"kph", kmph},
                                                        {"mph", 0.44704}, {"knots", knot}, {"kn", knot},  {"m/s", 1}};
  if (value == "walk") return 7 * kmph;
  if (value.ends_with(":urban")) return 50 * kmph;
  const std::size_t zone = value.find(":zone");
  if (zone == std::string::npos) return parse_quantity(value, units);
  return parse_quantity(std::string(trimmed(value.substr(zone + 5), ":")), units);
}

}  // namespace

Way way_of(const Tags& tags, Travel travel) {
  const auto [forward, backward] = passage_of(tags, travel);
  Way way;
  way.reversed = forward == Access::closed;
  way.rules.one_way = way.reversed || backward == Access::closed;
  way.rules.destination_only = (way.reversed ? backward : forward) == Access::destination;
  if (const RoadKind* kind = road_kind(tags("highway"))) {
    way.rules.speed_mps = kind->speed_kmph / 3.6;
    way.rules.width_m = parse_quantity(tags("lanes"), {{"", 3.25}}).value_or(kind->width_m);
  }
  const double speed_mps = parse_speed_mps(tags("maxspeed")).value_or(way.rules.speed_mps);
  const double forward_mps = parse_speed_mps(tags("maxspeed:forward")).value_or(speed_mps);
  const double backward_mps = parse_speed_mps(tags("maxspeed:backward")).value_or(speed_mps);
  way.rules.speed_mps = way.reversed ? backward_mps : forward_mps;
  if (!way.rules.one_way && (backward_mps != forward_mps || backward != forward))
    way.backward = {backward_mps, backward == Access::destination};
  way.rules.width_m = parse_length_m(tags("width")).value_or(way.rules.width_m);
  way.rules.roundabout = tags("junction") == "roundabout";
  way.left_hand = tags("driving_side") == "left";
  return way;
}

}  // namespace wakeline
