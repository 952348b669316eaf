#include "services/simulate/scenario/loaded_scenario.hpp"

#include <algorithm>
#include <filesystem>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "services/simulate/scenario/scenario_roads.hpp"

namespace wakeline::simulate {
namespace {

std::string short_name(const std::string& path) { return printable(std::filesystem::path(path).filename().string()); }

std::optional<std::uint32_t> own_number(const std::string& name) {
  if (name.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const double number = parse_number(name).value_or(geometry::unlimited);
  return number <= max_target_id ? std::optional(static_cast<std::uint32_t>(number)) : std::nullopt;
}

/// A file's targets keep their ids if all are numbers that are free. Else they follow the highest so far.
void add_traffic(const ScenarioFile& file, LoadedScenario& loaded) {
  std::vector<Traffic> all;
  std::int64_t earliest_ns = std::numeric_limits<std::int64_t>::max();
  for (const TrafficSettings& settings : file.traffic) {
    const Traffic& traffic = all.emplace_back(read_traffic(settings));
    loaded.scenario.space = std::max(loaded.scenario.space, traffic.space);
    loaded.notes.push_back(fmt::format("{}: {}", short_name(settings.path), traffic.summary));
    loaded.notes.push_back(fmt::format("{}: {}", short_name(settings.path), traffic.limits));
    for (const Traffic::Track& track : traffic.tracks)
      earliest_ns =
          std::min<std::int64_t>(earliest_ns, traffic.start_ns + std::llround(track.fixes[0].time_s * 1e6) * 1000);
  }
  loaded.start_ns = file.start_ns.value_or(earliest_ns);
  if (earliest_ns > 0) loaded.notes.push_back("time 0 is the first report's, " + format_time(earliest_ns));

  TargetIds ids = file.ids;
  const auto is_free = [&](const std::string& name) {
    const auto number = own_number(name);
    return number && !ids.first_taken(*number);
  };
  for (Traffic& traffic : all) {
    const bool numbered = std::ranges::all_of(traffic.tracks, is_free, &Traffic::Track::name);
    for (auto& [name, fixes, on_ground] : traffic.tracks) {
      for (motion::Fix& fix : fixes) fix.time_s += static_cast<double>(traffic.start_ns - earliest_ns) / 1e9;
      const double start_s = std::max(0.0, fixes.front().time_s);
      const double duration_s = fixes.back().time_s - start_s;
      const auto own = numbered ? own_number(name) : std::nullopt;
      if (!own && ids.after_highest() > max_target_id)
        throw InputError("no ids are left for real traffic above {}", max_target_id);
      const std::uint32_t id = own.value_or(ids.after_highest());
      ids.take(id);
      if (!numbered) loaded.names[id] = name;
      loaded.scenario.targets.push_back({id, 1, {start_s, start_s}, {duration_s, duration_s}, {}, std::move(fixes)});
    }
  }
  for (const Section& sensor : file.sensors) {
    if (sensor.has("on_target") && is_free(sensor.text("on_target")))
      sensor.refuse("on_target", "is the id of no target");
  }
  std::int64_t tracks = 0;
  for (const motion::Targets& targets : loaded.scenario.targets)
    tracks += std::int64_t{targets.count} * loaded.scenario.runs;
  if (tracks > max_tracks)
    throw InputError("{}: runs times targets come to {}, and the limit is {}", file.name, tracks, max_tracks);
}

}  // namespace

LoadedScenario load_scenario(const ScenarioFile& file) {
  LoadedScenario loaded{file.scenario, file.start_ns.value_or(0)};
  loaded.notes = add_roads(file, loaded.scenario);
  if (!file.traffic.empty()) add_traffic(file, loaded);
  return loaded;
}

}  // namespace wakeline::simulate
