#include "services/simulate/sensors/sensors.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "services/simulate/sensors/detector_settings.hpp"
#include "services/simulate/sensors/passive_settings.hpp"

namespace wakeline::simulate {
namespace {

constexpr std::size_t max_sensors = 100;

bool carries(const motion::Targets& targets, const DetectorSettings& settings) {
  return settings.on_target >= targets.first_id && settings.on_target < 1.0 * targets.first_id + targets.count;
}

/// Gives a detector the keys that follow from the targets, unless it has them.
void add_implied_keys(Table& table, const motion::Scenario& scenario) {
  const auto settings = read_settings<DetectorSettings>(table);
  const auto imply = [&](const char* key, std::string value) {
    table.try_emplace(key, Value{{std::move(value)}, key});
  };
  bool is_under_ground = settings.site.position_m.size() == 3 && settings.site.position_m[2] < 0;
  for (const motion::Targets& targets : scenario.targets) {
    const motion::Start& start = targets.start;
    if (carries(targets, settings) && start.course_deg.fixed())
      imply("heading_deg", fmt::to_string(start.course_deg.low));
    is_under_ground = is_under_ground || start.mean.position.z + start.height_m.low < 0;
  }
  // In such a flat scene z = 0 is no surface.
  if (scenario.space == motion::Space::volume && is_under_ground && !table.contains("surface_height_m"))
    imply("horizon", "false");
}

int check_detector(const Section& section, const Table& table, const ScenarioFile& file) {
  const motion::Scenario& scenario = file.scenario;
  const auto settings = read_settings<DetectorSettings>(table);
  settings.check();
  settings.sensor({scenario.space, scenario.coordinates}, scenario.step_s);
  for (const std::string& key : settings.missing_noise())
    spdlog::warn("{}: this sensor has no {}, so it gives that quantity exactly", section.location(), key);
  const auto is_carrier = [&](const motion::Targets& targets) { return carries(targets, settings); };
  if (settings.on_target && file.traffic.empty() && std::ranges::none_of(scenario.targets, is_carrier))
    throw WrongKey("on_target", "is the id of no target");
  if (scenario.runs * (1 + settings.drawn_false_alarms(scenario.step_s)) > 0.9 * max_bunch_detections)
    throw WrongKey("false_alarms", fmt::format("in all runs come to over {} in a scan", 0.9 * max_bunch_detections));
  return settings.id;
}

void check_passive(const Table& table, const motion::Scenario& scenario) {
  const auto settings = read_settings<PassiveSettings>(table);
  settings.check();
  settings.scene({scenario.space, scenario.coordinates}, scenario.runs);
}

}  // namespace

Topology sensor_devices(const ScenarioFile& file, const JobRequest& request, const std::string& input) {
  Topology devices;
  std::set<int> ids;
  for (const Section& section : file.sensors) {
    if (devices.size() == max_sensors) section.refuse("sensors", fmt::format("a scenario has at most {}", max_sensors));
    const std::string type = section.text("type", "detector", {"detector", "passive-iq"});
    DeviceEntry device = request.device(fmt::format("sensor{}", devices.size()), type, {{"input", {input}}});
    SettingList own;
    device.type->declare(own);
    std::string keys = "type";
    for (const Setting& setting : own.settings()) keys += " " + setting.key;
    section.allow_only(keys, fmt::format("a {} sensor", type));
    device.table.insert(section.values().begin(), section.values().end());
    device.table.erase("type");
    try {
      if (type == "detector") {
        device.table.try_emplace("id", Value{{fmt::to_string(devices.size())}, "id"});
        add_implied_keys(device.table, file.scenario);
        if (!ids.insert(check_detector(section, device.table, file)).second)
          section.refuse("id", "is that of an earlier sensor");
      } else {
        check_passive(device.table, file.scenario);
      }
    } catch (const WrongKey& error) {
      section.refuse(error.key, error.cause);
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace wakeline::simulate
