#include "services/formats/network/access.hpp"

#include <algorithm>

#include "common/base/strings.hpp"
#include "services/formats/network/tag_values.hpp"

namespace wakeline {
namespace {

/// A value that is not known names some other traffic, such as `psv` or `forestry`.
Access access_of(std::string_view value) {
  if (is_one_of(value, "yes true 1 permissive designated official public allowed")) return Access::open;
  return is_one_of(value, "destination customers customer visitors local discouraged") ? Access::destination
                                                                                       : Access::closed;
}

/// Of several values, as in "delivery;destination", the freest counts.
Access freest_access(std::string_view values) {
  Access best = Access::closed;
  for (const std::string_view value : split(values, ";, ")) best = std::max(best, access_of(value));
  return best;
}

/// The keys that name a travel, with the most particular first.
std::vector<std::string> mode_keys(Travel travel) {
  if (travel == Travel::car) return {"motorcar", "motor_vehicle", "vehicle"};
  if (travel == Travel::foot) return {"foot"};
  return {"ship", "motorboat", "boat"};
}

/// A ferry route's `access` is about its passengers, and not about ships.
std::vector<std::string> access_keys(Travel travel) {
  std::vector<std::string> keys = mode_keys(travel);
  if (travel != Travel::ship) keys.emplace_back("access");
  return keys;
}

/// The first of some keys that has a value decides, except at the times that conditional tags up to it name.
struct Rule {
  Rule(const Tags& tags, const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
      std::ranges::move(conditional_values(tags((key + ":conditional").c_str())), std::back_inserter(at_times));
      if (const std::string value = tags(key.c_str()); value != "unknown") usual = value;
      if (!usual.empty()) break;
    }
  }

  Access strictest_access() const {
    Access access = usual.empty() ? Access::open : freest_access(usual);
    for (const std::string& values : at_times) access = std::min(access, freest_access(values));
    return access;
  }

  std::string usual;
  std::vector<std::string> at_times;
};

bool names_travel(const Tags& tags, Travel travel) { return !Rule(tags, mode_keys(travel)).usual.empty(); }

Access access_towards(const Tags& tags, Travel travel, const char* direction) {
  std::vector<std::string> keys;
  for (const std::string& key : access_keys(travel)) keys.insert(keys.end(), {key + ":" + direction, key});
  return Rule(tags, keys).strictest_access();
}

/// Returns every value of `oneway` that may hold. Pedestrians need keep to no one-way rule but their own.
std::vector<std::string> one_way_values(const Tags& tags, Travel travel) {
  std::vector<std::string> keys;
  for (const std::string& key : mode_keys(travel)) keys.push_back("oneway:" + key);
  if (travel != Travel::foot) keys.emplace_back("oneway");
  Rule rule(tags, keys);
  const bool is_implied = rule.usual.empty() && travel != Travel::foot &&
                          (is_one_of(tags("junction"), "roundabout circular") || tags("highway") == "motorway" ||
                           tags("seamark:type") == "separation_lane");
  rule.at_times.push_back(is_implied ? "yes" : rule.usual);
  return std::move(rule.at_times);
}

/// The size of a small family car.
constexpr double car_width_m = 1.75;
constexpr double car_height_m = 1.5;

bool is_unfit_for_cars(const Tags& tags) {
  const auto is_below = [&](const char* key, double needed_m) {
    const std::string value = tags(key);
    return !value.empty() && parse_length_m(value).value_or(needed_m) < needed_m;
  };
  return is_below("maxwidth", car_width_m) || is_below("maxwidth:physical", car_width_m) ||
         is_below("maxheight", car_height_m) || tags("smoothness") == "impassable" || tags("impassable") == "yes";
}

bool is_road(const std::string& highway) {
  return is_one_of(replaced(highway, "_link", ""),
                   "motorway trunk primary secondary tertiary unclassified residential living_street service road");
}

/// Whether a node stops this travel, if its tags do not name that travel.
bool is_obstacle(const Tags& tags, Travel travel) {
  if (travel == Travel::ship) return is_one_of(tags("waterway"), "dam weir waterfall");
  const std::string barrier = tags("barrier");
  if (barrier.empty()) return false;
  if (tags("locked") == "yes") return true;
  if (travel == Travel::foot) return is_one_of(barrier, "wall city_wall retaining_wall fence hedge ditch");
  if (barrier == "kerb") return tags("kerb") == "raised";
  return !is_one_of(barrier,
                    "no gate lift_gate swing_gate sliding_gate bump_gate hampshire_gate toll_booth border_control "
                    "checkpoint cattle_grid entrance sally_port arch height_restrictor");
}

}  // namespace

Passage passage_of(const Tags& tags, Travel travel) {
  if (travel == Travel::car && is_unfit_for_cars(tags)) return {Access::closed, Access::closed};
  Passage passage{access_towards(tags, travel, "forward"), access_towards(tags, travel, "backward")};
  for (const std::string& values : one_way_values(tags, travel)) {
    for (const std::string_view value : split(values, "; ")) {
      // A reversible way changes direction by the hour, so no route can count on it.
      const bool is_reversible = travel == Travel::car && value == "reversible";
      if (is_reversible || is_one_of(value, "-1 reverse")) passage.forward = Access::closed;
      if (is_reversible || is_one_of(value, "yes true 1")) passage.backward = Access::closed;
    }
  }
  return passage;
}

Access way_access(const Tags& tags, Travel travel) {
  const auto [forward, backward] = passage_of(tags, travel);
  return std::max(forward, backward);
}

bool is_open(const Tags& tags, Travel travel) {
  const std::string highway = tags("highway");
  bool is_for_it = false;
  if (travel == Travel::ship) {
    is_for_it = tags("route") == "ferry" || is_one_of(tags("waterway"), "river canal fairway") ||
                is_one_of(tags("seamark:type"), "separation_lane recommended_track");
  } else if (!highway.empty() && travel == Travel::car) {
    is_for_it = is_road(highway) && tags("area") != "yes" &&
                (tags("service") != "emergency_access" || names_travel(tags, travel));
  } else if (!highway.empty() && !is_one_of(highway, "construction proposed")) {
    is_for_it = names_travel(tags, travel) || is_one_of(highway, "footway path pedestrian steps track corridor") ||
                (is_road(highway) && !highway.starts_with("motorway") && tags("motorroad") != "yes");
  }
  return is_for_it && way_access(tags, travel) != Access::closed;
}

bool is_square(const Tags& tags, Travel travel) {
  return travel == Travel::foot && (tags("area") == "yes" || tags("highway") == "pedestrian") && is_open(tags, travel);
}

Access node_access(const Tags& tags, Travel travel) {
  // Pedestrians may have a gap beside a locked gate, which `foot` then states.
  if (travel == Travel::car && !tags("barrier").empty() && (tags("locked") == "yes" || is_unfit_for_cars(tags)))
    return Access::closed;
  if (is_obstacle(tags, travel) && !names_travel(tags, travel)) return Access::closed;
  return Rule(tags, access_keys(travel)).strictest_access();
}

}  // namespace wakeline
