#include "services/simulate/scenario/target_section.hpp"

#include <algorithm>

#include "kernels/motion/models/classes.hpp"
#include "services/simulate/scenario/legs.hpp"

namespace wakeline::simulate {
namespace {

/// A car's class turns as on the open road. In streets it turns this fast, so that its sideways acceleration sets its
/// speed in all bends of more than 2 m in radius.
constexpr double cornering_radps = 60 * geometry::degree;

using motion::Space;

constexpr double max_distance_m = 1e9;
constexpr double max_target_speed_mps = 1e5;

class TargetReader {
 public:
  TargetReader(const Section& section, ScenarioFile& file)
      : section_(section), file_(file), globe_(file.scenario.space == Space::globe) {}

  motion::Targets read(const NetworkPaths& networks) {
    section_.allow_only(
        "id count start_s duration_s position_m latitude_deg longitude_deg height_m spread_m position_std_m "
        "velocity_mps speed_mps course_deg velocity_std_mps accel_mps2 legs class limits network destination",
        "a target");
    read_lifetime();
    const std::string kind = class_of(section_);
    if (kind.empty()) {
      forbid({"limits", "network"}, "needs a class, such as class = \"car\"");
      read_with_legs();
    } else {
      forbid({"legs", "accel_mps2", "velocity_std_mps"},
             "does not go with a class, whose targets choose their own motion");
      std::string network =
          section_.has("network") ? section_.path("network") : (kind == "aircraft" ? "" : networks.usual);
      if (!networks.forced.empty() && (!network.empty() || (kind != "aircraft" && !section_.has("network"))))
        network = networks.forced;
      network.empty() ? read_free_moving() : read_driving(network, kind);
    }
    if (!std::holds_alternative<motion::Driving>(targets_.motion))
      forbid({"destination"}, "needs a class and a network");
    if (is_3d_ && !globe_) file_.scenario.space = Space::volume;

    const auto* legs = std::get_if<std::vector<motion::Leg>>(&targets_.motion);
    if (std::min({targets_.duration_s.high, file_.scenario.duration_s,
                  legs != nullptr ? legs->back().duration_s : geometry::unlimited}) == geometry::unlimited)
      section_.refuse(
          "duration_s",
          "is missing, so this target never ends; give one to the scenario, to the target or to its last leg");
    return std::move(targets_);
  }

 private:
  void forbid(std::initializer_list<const char*> keys, std::string_view cause) const {
    for (const char* key : keys) {
      if (section_.has(key)) section_.refuse(key, cause);
    }
  }

  bool has_z(const std::string& key) const {
    return section_.numbers(key, 1, 3, -max_distance_m, max_distance_m).size() == 3;
  }

  void read_lifetime() {
    const std::vector<motion::Targets>& earlier = file_.scenario.targets;
    const std::int64_t next_id = earlier.empty() ? 0 : std::int64_t{earlier.back().first_id} + earlier.back().count;
    targets_.count = static_cast<int>(section_.integer("count", 1, 1, max_tracks));
    const std::int64_t id = section_.integer("id", next_id, 0, max_target_id);
    if (id + targets_.count - 1 > max_target_id) section_.refuse("id", fmt::format("leads past {}", max_target_id));
    targets_.first_id = static_cast<std::uint32_t>(id);
    targets_.start_s = section_.range("start_s", {}, 0, 1e9);
    targets_.duration_s = section_.range("duration_s", targets_.duration_s, 0, 1e9);
  }

  /// Reads a start on the globe. `position_m` counts from the origin or, without one, from the Earth's centre.
  std::optional<geometry::Geodetic> read_location() const {
    if (section_.has("latitude_deg") || section_.has("longitude_deg")) {
      forbid({"position_m"}, "does not go with a latitude and a longitude");
      return read_geodetic(section_);
    }
    if (!section_.has("position_m")) return std::nullopt;
    const geometry::Vec3 point = read_vector(section_, "position_m", max_distance_m);
    if (!file_.origin && (!has_z("position_m") || length(point) < 6.3e6))
      section_.refuse("position_m",
                      "is not on the Earth as ECEF; give latitude_deg and longitude_deg, or the scenario an origin");
    geometry::Geodetic location = to_geodetic(
        geometry::n_vector_of(file_.origin ? geometry::Coordinates::local(*file_.origin).ecef(point) : point));
    if (!has_z("position_m")) location.height_m = 0;
    return location;
  }

  geometry::Vec3 read_deviation(const std::string& key, double max) {
    const std::vector<double> parts = section_.numbers(key, 1, 3, 0, max);
    if (parts.empty()) return {};
    if (parts.size() == 3) is_3d_ = true;
    if (parts.size() == 1) return {parts[0], parts[0], is_3d_ && !globe_ ? parts[0] : 0};
    return {parts[0], parts[1], parts.size() == 3 ? parts[2] : 0};
  }

  void read_start() {
    motion::Start& start = targets_.start;
    if (has_z("position_m")) forbid({"height_m"}, "does not go with a position_m that has a z");
    if (section_.has("velocity_mps")) forbid({"speed_mps", "course_deg"}, "does not go with velocity_mps");
    is_3d_ = section_.has("height_m") || has_z("position_m") || has_z("velocity_mps") || has_z("accel_mps2");
    start.mean = {read_vector(section_, "position_m", max_distance_m),
                  read_vector(section_, "velocity_mps", max_target_speed_mps),
                  read_vector(section_, "accel_mps2", 1e4)};
    start.height_m = section_.range("height_m", {}, -2e4, 1e8);
    start.speed_mps = section_.range("speed_mps", {}, 0, max_target_speed_mps);
    start.course_deg = section_.range("course_deg", {0, 360}, -360, 720);
    start.spread_m = section_.number("spread_m", 0, 0, 2e7);
    start.position_std_m = read_deviation("position_std_m", 1e6);
    start.velocity_std_mps = read_deviation("velocity_std_mps", 1e4);
    if (!globe_) return forbid({"latitude_deg", "longitude_deg"}, "needs frame = \"wgs84\"");

    std::optional<geometry::Geodetic> location = read_location();
    if (!location && !file_.origin)
      section_.refuse("latitude_deg", "is missing; give it and longitude_deg, or the scenario an origin");
    if (!location) location = {file_.origin->latitude_deg, file_.origin->longitude_deg, 0};
    start.attitude = motion::attitude_at(*location);
    start.mean.position = {0, 0, location->height_m};
    // With a position in ECEF, the velocity and the acceleration are in ECEF too.
    if (file_.origin || !section_.has("position_m")) return;
    start.mean.velocity = axes_at(*location).inward(start.mean.velocity);
    start.mean.acceleration = axes_at(*location).inward(start.mean.acceleration);
  }

  void read_with_legs() {
    read_start();
    if (section_.has("course_deg") && !section_.has("speed_mps")) section_.refuse("course_deg", "needs speed_mps");
    std::vector<motion::Leg> legs = read_legs(section_, is_3d_ && !globe_);
    const bool keeps_acceleration =
        legs[0].model != motion::Model::held_acceleration && legs[0].model != motion::Model::white_acceleration;
    if (!keeps_acceleration)
      forbid({"accel_mps2"}, "needs a first leg of constant-acceleration, white-noise-jerk or singer");
    is_3d_ = is_3d_ || std::ranges::any_of(legs, leaves_the_plane);
    targets_.motion = std::move(legs);
  }

  void check_speeds(const std::string& key, const motion::UniformRange& speeds, const motion::Limits& limits) const {
    if (speeds.low >= limits.speed_mps.low && speeds.high <= limits.speed_mps.high) return;
    section_.refuse(key,
                    fmt::format("is outside its class's {} to {} m/s; widen them with limits = {{ speed_mps = [...] }}",
                                limits.speed_mps.low, limits.speed_mps.high));
  }

  void read_free_moving() {
    read_start();
    const motion::Limits limits = read_limits(section_);
    motion::Start& start = targets_.start;
    if (std::abs(start.mean.velocity.z) > 1e-3)
      section_.refuse("velocity_mps", "must be level for a target of a class");
    start.mean.velocity.z = 0;
    if (section_.has("velocity_mps")) {
      check_speeds("velocity_mps", {length(start.mean.velocity), length(start.mean.velocity)}, limits);
    } else {
      check_speeds("speed_mps",
                   start.speed_mps = section_.range("speed_mps", limits.speed_mps, 0, max_target_speed_mps), limits);
    }
    if (!section_.has("height_m") && !has_z("position_m")) start.height_m = limits.height_m;
    is_3d_ = is_3d_ || limits.climb_mps > 0 || limits.height_m.low != 0 || limits.height_m.high != 0;
    targets_.motion = limits;
  }

  void read_driving(const std::string& network, const std::string& kind) {
    if (!globe_) section_.refuse("network", "needs frame = \"wgs84\"");
    if (kind == "aircraft") section_.refuse("network", "is for pedestrians, cars and ships");
    forbid({"velocity_mps", "height_m", "spread_m", "position_std_m"},
           "does not go with a network; set network = \"\" for a target that is free");
    motion::Limits limits = read_limits(section_);
    const auto sets_turn_rate = [](const Section& own) { return own.has("turn_rate_degps"); };
    if (kind == "car" && std::ranges::none_of(section_.children("limits"), sets_turn_rate))
      limits.turn_rate_radps = cornering_radps;
    targets_.start.speed_mps = section_.range("speed_mps", cruising_speeds(limits), 0.01, max_target_speed_mps);
    check_speeds("speed_mps", targets_.start.speed_mps, limits);
    targets_.motion = motion::Driving{limits};
    ScenarioFile::NetworkUse use{file_.scenario.targets.size(), network,
                                 kind == "car" ? Travel::car : (kind == "ship" ? Travel::ship : Travel::foot),
                                 read_location()};
    use.location = section_.location();
    if (limits.turn_rate_radps < 1e-5) section_.refuse("limits", "on a network needs a turn rate");
    if (!use.near) forbid({"course_deg"}, "on a network needs a place to start from");
    if (section_.has("course_deg")) use.course_deg = section_.number("course_deg", 0, -360, 720);
    if (section_.has("destination")) {
      const std::vector<Section>& given = section_.children("destination");
      if (given.size() != 1)
        section_.refuse("destination", "must be one table, { latitude_deg = ..., longitude_deg = ... }");
      given[0].allow_only("latitude_deg longitude_deg", "a destination");
      use.destination = read_geodetic(given[0]);
    }
    file_.networks.push_back(use);
  }

  const Section& section_;
  ScenarioFile& file_;
  bool globe_;
  bool is_3d_ = false;
  motion::Targets targets_;
};

}  // namespace

geometry::Geodetic read_geodetic(const Section& section) {
  for (const char* key : {"latitude_deg", "longitude_deg"}) {
    if (!section.has(key)) section.refuse(key, "is missing");
  }
  return {section.number("latitude_deg", 0, -90, 90), section.number("longitude_deg", 0, -360, 360)};
}

const motion::Targets& read_targets(const Section& section, const NetworkPaths& networks, ScenarioFile& file) {
  return file.scenario.targets.emplace_back(TargetReader(section, file).read(networks));
}

}  // namespace wakeline::simulate
