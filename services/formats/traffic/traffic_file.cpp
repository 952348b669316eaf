#include "services/formats/traffic/traffic_file.hpp"

#include <spdlog/spdlog.h>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "services/formats/traffic/report_table.hpp"

namespace wakeline {
namespace {

constexpr std::int64_t max_logged_outliers = 20;

void log_outlier(const std::string& path, const std::string& name, const motion::Report& report, bool on_globe,
                 std::int64_t number) {
  spdlog::log(number <= max_logged_outliers ? spdlog::level::warn : spdlog::level::debug,
              "{}:{}: a wild fix is left out: {} cannot have been at {}", path, report.line, excerpt(name),
              on_globe ? fmt::format("latitude {}, longitude {}", report.location.y, report.location.x)
                       : fmt::format("x {}, y {}", report.location.x, report.location.y));
}

std::string summary_of(const ReportTable& table, std::int64_t targets, std::int64_t outliers,
                       const motion::Repairs& repairs) {
  std::vector<std::string> left_out;
  if (outliers > 0) left_out.push_back(fmt::format("{} wild fix{}", outliers, outliers == 1 ? "" : "es"));
  if (repairs.repeats > 0) left_out.push_back(counted(repairs.repeats, "repeat"));
  if (repairs.stale > 0) left_out.push_back(counted(repairs.stale, "stale position"));
  if (repairs.spoofed > 0) left_out.push_back(counted(repairs.spoofed, "spoofed position"));
  if (repairs.crowded > 0) left_out.push_back(fmt::format("{} too close in time", repairs.crowded));
  if (repairs.lone > 0) left_out.push_back(counted(repairs.lone, "lone report"));
  if (table.unlocated > 0) left_out.push_back(fmt::format("{} with no position or id", table.unlocated));
  if (repairs.spikes > 0) left_out.push_back(fmt::format("{} far off the track", repairs.spikes));
  if (repairs.heights > 0) left_out.push_back(counted(repairs.heights, "wrong height"));
  if (repairs.cuts > 0) left_out.push_back(counted(repairs.cuts, "impossible interval"));
  std::string text =
      fmt::format("{} gave {}{}{}", counted(table.located + table.unlocated, "report"), counted(targets, "target"),
                  left_out.empty() ? "" : "; left out ", fmt::join(left_out, ", "));
  if (repairs.moved > 0) {
    text += fmt::format("; moved {} by up to {:.1f} m, for jitter or the craft's limits",
                        counted(repairs.moved, "report"), repairs.max_moved_m);
  }
  return text;
}

std::string limits_of(const motion::Repairs& repairs) {
  const auto up = [](double limit) { return std::ceil(limit * 100) / 100; };
  return fmt::format("no target passes {:g} m/s{} or {:g} m/s²", up(repairs.max_speed_mps),
                     repairs.max_climb_mps > 0 ? fmt::format(", a climb of {:g} m/s", up(repairs.max_climb_mps)) : "",
                     up(repairs.max_accel_mps2));
}

}  // namespace

Traffic read_traffic(const TrafficSettings& settings) {
  ReportTable table = read_reports(settings);
  const bool on_globe = table.space == motion::Space::globe;
  Traffic traffic{.start_ns = table.start_ns, .space = table.space};
  motion::Repairs repairs;
  std::int64_t outliers = 0;
  for (auto& [name, reports] : table.targets) {
    motion::CleanTrack track =
        motion::clean_track(std::move(reports), on_globe, table.craft, settings.cleaning, repairs);
    for (const motion::Report& report : track.outliers) log_outlier(settings.path, name, report, on_globe, ++outliers);
    if (!track.fixes.empty()) traffic.tracks.push_back({name, std::move(track.fixes), std::move(track.on_ground)});
  }
  if (!table.has_ids && 5 * (outliers + repairs.conflicts + repairs.spikes + repairs.crowded) > table.located)
    throw InputError("{}: has no column id, and its reports do not make one track; name the targets' column id",
                     settings.path);
  if (2 * outliers > table.located)
    throw InputError(
        "{}: most of its reports are too far apart for their times; check the times' unit and the ids, or set "
        "max_speed_mps",
        settings.path);
  if (traffic.tracks.empty())
    throw InputError("{}: has no target with two reports within {} s (max_gap_s)", settings.path,
                     settings.cleaning.max_gap_s);
  traffic.summary = summary_of(table, std::ssize(traffic.tracks), outliers, repairs);
  traffic.limits = limits_of(repairs);
  return traffic;
}

}  // namespace wakeline
