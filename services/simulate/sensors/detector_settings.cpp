#include "services/simulate/sensors/detector_settings.hpp"

#include <algorithm>

#include "common/base/strings.hpp"
#include "services/simulate/sensors/horizon_settings.hpp"

namespace wakeline::simulate {
namespace {

constexpr int range_index = 0;
constexpr int bearing_index = 1;
constexpr int elevation_index = 2;
constexpr int range_rate_index = 3;

/// A radar's range is usually stated for this probability of detection.
constexpr double usual_reference_probability = 0.9;

geometry::Vec3 per_axis(std::vector<double> parts, double missing) {
  parts.resize(3, missing);
  return {parts[0], parts[1], parts[2]};
}

/// An axis with no noise of its own has the largest of the others, so that it is never exact by an oversight.
geometry::Vec3 noise_per_axis(const std::vector<double>& parts) {
  return per_axis(parts, parts.empty() ? 0 : std::ranges::max(parts));
}

}  // namespace

void DetectorSettings::declare(SettingList& list) {
  list.add(id,
           {"id", "Its number in the results, which also chooses its noise; give each sensor its own", "", 0, 65535});
  site.declare(list, "The sensor");
  list.add(on_target,
           {"on_target", "The id of the target that it rides on, in place of a position", "", 0, 4294967295});
  list.add(measures, {.key = "measures",
                      .help = "What it measures, with elevation too in three dimensions; auto is what has a noise",
                      .choices = {"auto", "position", "range-bearing", "range-bearing-rate", "bearing", "range"}});
  list.add(period_s,
           {"period_s", "The time between scans, a multiple of the step; by default one step", "s", 1e-6, 1e9});
  list.add(position_std_m, {"position_std_m", "Noise: one number, or east, north and up at the sensor", "m", 0, 1e6});
  list.add(polar[range_index].noise, {"range_std_m", "Noise in range", "m", 0, 1e6});
  list.add(polar[bearing_index].noise, {"bearing_std_deg", "Noise in bearing", "deg", 0, 180});
  list.add(polar[elevation_index].noise,
           {"elevation_std_deg", "Noise in elevation; by default that in bearing", "deg", 0, 90});
  list.add(polar[range_rate_index].noise, {"range_rate_std_mps", "Noise in range rate", "m/s", 0, 1e4});
  list.add(detection_probability,
           {"detection_probability", "For a target in view: by default 1, or 0.9 at reference_range_m", "", 0, 1});
  list.add(min_range_m, {"min_range_m", "The near end of its view", "m", 0, 1e9});
  list.add(max_range_m, {"max_range_m", "The far end; by default there is none", "m", 0, 1e9});
  list.add(look_deg, {"look_deg", "The middle of its view, clockwise from north or from its carrier's heading", "deg",
                      -360, 360});
  list.add(field_of_view_deg, {"field_of_view_deg", "The width of its view", "deg", 0, 360});
  list.add(min_elevation_deg, {"min_elevation_deg", "The lower edge of its view", "deg", -90, 90});
  list.add(max_elevation_deg, {"max_elevation_deg", "The upper edge", "deg", -90, 90});
  list.add(false_alarms, {"false_alarms", "Their mean number in a scan, or in a turn of the beam", "", 0, 1e6});
  list.add(max_range_rate_mps,
           {"max_range_rate_mps", "False alarms have range rates up to this, either way", "m/s", 0, 1e5});
  list.add(measures_elevation, {"measures_elevation", "Whether a bearing in three dimensions comes with an elevation"});
  list.add(position_bias_m, {"position_bias_m", "A constant error: east, north and up at the sensor", "m", -1e6, 1e6});
  list.add(position_resolution_m, {"position_resolution_m", "Targets that are closer than this merge", "m", 1e-9, 1e6});
  for (QuantitySettings& quantity : polar) {
    const std::string words = replaced(quantity.name, "_", " ");
    const std::string unit = replaced(quantity.unit, "mps", "m/s");
    const double max = unit == "deg" ? 180 : 1e6;
    list.add(quantity.bias, {quantity.key("bias"), "A constant error in " + words, unit, -max, max});
    list.add(quantity.resolution, {quantity.key("resolution"),
                                   "Targets that differ by this in " + words + " do not merge", unit, 1e-9, max});
  }
  list.add(heading_deg, {"heading_deg", "Its carrier's heading until that first moves", "deg", -360, 720});
  list.add(rotation_period_s,
           {"rotation_period_s", "The time of one turn of a rotating beam; by default it stares", "s", 1e-6, 1e9});
  list.add(reference_range_m,
           {"reference_range_m", "Detection falls with range, and has detection_probability here", "m", 1e-3, 1e9});
  list.add(range_exponent,
           {"range_exponent", "The power of range by which a signal falls: 4, or 2 if no range is measured", "", 1, 8});
  list.add(false_alarm_probability,
           {"false_alarm_probability", "That of one cell, which shapes the fall; by default 1e-6", "", 1e-15, 0.1});
  declare_horizon(list, horizon);
}

bool DetectorSettings::has_polar_noise() const {
  return std::ranges::any_of(polar, [](const QuantitySettings& quantity) { return quantity.noise.has_value(); });
}

bool DetectorSettings::is_polar() const { return measures == "auto" ? has_polar_noise() : measures != "position"; }

bool DetectorSettings::measures_polar(int quantity) const {
  const bool has_noise = polar[quantity].noise.has_value();
  const auto is_named = [&](const char* word) { return measures.find(word) != std::string::npos; };
  if (quantity == elevation_index) {
    const bool has_bearing = measures == "auto" ? polar[bearing_index].noise.has_value() : is_named("bearing");
    return measures_elevation && (has_bearing || (measures == "auto" && has_noise));
  }
  if (measures == "auto") return has_noise;
  return is_named(quantity == range_index ? "range" : (quantity == bearing_index ? "bearing" : "rate"));
}

void DetectorSettings::check() const {
  if (on_target && site.given()) throw WrongKey("on_target", "does not go with a position of its own");
  if (on_target && *on_target != std::floor(*on_target)) throw WrongKey("on_target", "is not a whole number");
  if (heading_deg && !on_target) throw WrongKey("heading_deg", "needs on_target; turn a fixed sensor by look_deg");
  check_errors();
  check_resolution();
  check_range_law();
  if (false_alarms > 0 && !max_range_m && (!is_polar() || measures_polar(range_index)))
    throw WrongKey("false_alarms", "needs max_range_m, to say how far they spread");
  if (max_range_m && *max_range_m < min_range_m) throw WrongKey("max_range_m", "is below min_range_m");
  if (max_elevation_deg < min_elevation_deg) throw WrongKey("max_elevation_deg", "is below min_elevation_deg");
}

void DetectorSettings::check_errors() const {
  if (position_std_m.size() > 3) throw WrongKey("position_std_m", "takes 1 to 3 numbers");
  if (position_bias_m.size() == 1 || position_bias_m.size() > 3)
    throw WrongKey("position_bias_m", "takes 2 or 3 numbers");
  for (const auto& [key, given] : {std::pair{"position_std_m", !position_std_m.empty()},
                                   {"position_bias_m", !position_bias_m.empty()},
                                   {"position_resolution_m", position_resolution_m.has_value()}}) {
    if (given && is_polar()) throw WrongKey(key, "is for a sensor that measures position, not range and bearing");
  }
  if (!is_polar() && has_polar_noise()) throw WrongKey("measures", "is position, whose only noise is position_std_m");
  if (!is_polar() && !measures_elevation) throw WrongKey("measures_elevation", "is for a sensor of bearings");
  if (measures == "range-bearing" && polar[range_rate_index].noise)
    throw WrongKey("range_rate_std_mps", "needs measures = \"range-bearing-rate\"");
  for (int i = 0; i < std::ssize(polar); ++i) {
    const QuantitySettings& quantity = polar[i];
    if (measures_polar(i) || !(quantity.noise || quantity.bias != 0 || quantity.resolution)) continue;
    throw WrongKey(quantity.key(quantity.noise ? "std" : (quantity.resolution ? "resolution" : "bias")),
                   fmt::format("is for a sensor that measures {}{}", replaced(quantity.name, "_", " "),
                               quantity.noise ? "" : "; give it " + quantity.key("std")));
  }
}

/// Targets that merge for their range alone might lie on opposite sides.
void DetectorSettings::check_resolution() const {
  const auto* const given =
      std::ranges::find_if(polar, [](const QuantitySettings& quantity) { return quantity.resolution.has_value(); });
  for (const int needed : {range_index, bearing_index}) {
    if (given != polar.end() && measures_polar(needed) && !polar[needed].resolution)
      throw WrongKey(given->key("resolution"), fmt::format("needs {} too", polar[needed].key("resolution")));
  }
}

void DetectorSettings::check_range_law() const {
  if (!reference_range_m) {
    if (range_exponent || false_alarm_probability)
      throw WrongKey(range_exponent ? "range_exponent" : "false_alarm_probability", "needs reference_range_m");
    return;
  }
  const double probability = detection_probability.value_or(usual_reference_probability);
  if (probability >= 1 || probability <= false_alarm_probability.value_or(motion::RangeLaw{}.false_alarm_probability))
    throw WrongKey("detection_probability", "at reference_range_m must be below 1, and above false_alarm_probability");
}

motion::Sensor DetectorSettings::sensor(const TruthFrame& frame, double step_s) const {
  const bool hears_one_way = is_polar() && !measures_polar(range_index);
  motion::Sensor sensor{
      .id = static_cast<std::uint32_t>(id),
      .position = on_target ? geometry::Vec3{geometry::absent, 0, 0} : site.in(frame),
      .range_m = {min_range_m, max_range_m.value_or(geometry::unlimited)},
      .elevation_deg = {min_elevation_deg, max_elevation_deg},
      .look_deg = look_deg,
      .view_deg = field_of_view_deg,
      .detection_probability = detection_probability.value_or(reference_range_m ? usual_reference_probability : 1),
      .false_alarms = false_alarms,
      .false_rate_mps = max_range_rate_mps,
      .polar = is_polar(),
      .position_std_m = noise_per_axis(position_std_m),
      .position_bias_m = per_axis(position_bias_m, 0),
      .range_law = {reference_range_m.value_or(0), range_exponent.value_or(hears_one_way ? 2 : 4),
                    false_alarm_probability.value_or(motion::RangeLaw{}.false_alarm_probability)},
      .horizon = horizon,
      .turns_per_step = rotation_period_s ? step_s / *rotation_period_s : 0};
  for (std::size_t i = 0; i < polar.size(); ++i) {
    sensor.polar_std[i] = polar[i].noise.value_or(i == elevation_index ? sensor.polar_std[bearing_index] : 0);
    sensor.polar_bias[i] = polar[i].bias;
    sensor.resolution[i] = polar[i].resolution.value_or(geometry::unlimited);
  }
  if (position_resolution_m) sensor.resolution[0] = *position_resolution_m;
  if (frame.space == motion::Space::plane && sensor.position.z != 0)
    throw WrongKey("position_m", "has a z, and the targets have none");
  if (quantities(frame.space).empty())
    throw WrongKey("elevation_std_deg", "is its only noise, and the targets have no z");
  if (sensor.turns_per_step * period_steps(step_s) > 1 + 1e-9)
    throw WrongKey("rotation_period_s", "is shorter than the time between scans; shorten step_s or period_s");
  return sensor;
}

double DetectorSettings::drawn_false_alarms(double step_s) const {
  if (!rotation_period_s || field_of_view_deg == 0) return false_alarms;
  return false_alarms * period_s.value_or(step_s) / *rotation_period_s * 360 / field_of_view_deg;
}

int DetectorSettings::period_steps(double step_s) const {
  const double steps = period_s.value_or(step_s) / step_s;
  if (steps < 0.5 || std::abs(steps - std::round(steps)) > 1e-6)
    throw WrongKey("period_s", fmt::format("is no multiple of the step, {} s", step_s));
  return static_cast<int>(std::min<double>(std::round(steps), motion::max_steps));
}

std::vector<std::pair<std::string, int>> DetectorSettings::quantities(motion::Space space) const {
  std::vector<std::pair<std::string, int>> all;
  for (int i = 0; i < (is_polar() ? std::ssize(polar) : 3); ++i) {
    if ((i == elevation_index && space == motion::Space::plane) || (is_polar() && !measures_polar(i))) continue;
    all.emplace_back(is_polar() ? polar[i].name + "_" + polar[i].unit : std::string(1, "xyz"[i]) + "_m", i);
  }
  return all;
}

std::vector<std::string> DetectorSettings::missing_noise() const {
  std::vector<std::string> keys;
  for (const int i : {range_index, bearing_index, range_rate_index}) {
    if (has_polar_noise() && measures_polar(i) && !polar[i].noise) keys.push_back(polar[i].key("std"));
  }
  return keys;
}

}  // namespace wakeline::simulate
