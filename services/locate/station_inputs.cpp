#include "services/locate/station_inputs.hpp"

#include <spdlog/spdlog.h>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "wakeline/v1/locate.pb.h"

namespace wakeline::locate {
namespace {

constexpr std::size_t max_unknown_names = 8;

/// Nothing that lights up aircraft is on a lower carrier, so such a figure is one in megahertz without its M.
constexpr double min_carrier_hz = 1e6;

/// A `subscribe` device wraps each bunch of another run's feed.
Bunch unwrapped(const Bunch& bunch) {
  if (!bunch.holds<v1::FeedBunch>()) return {bunch.topic, bunch.header};
  return {bunch.topic, bunch.body<v1::FeedBunch>().header()};
}

}  // namespace

StationInputs::StationInputs(const LocateSettings& settings, Context& context)
    : context_(context),
      sites_(settings.sites()),
      input_stations_(settings.input_stations.empty() ? settings.stations : settings.input_stations),
      readers_(sites_.size()),
      tallies_(sites_.size()),
      low_carrier_intervals_(sites_.size()) {}

std::optional<int> StationInputs::station_of(const std::string& name, std::size_t input) {
  if (name.empty() && input >= input_stations_.size())
    throw BadMessage("it names no station, and `input_stations` has none for this input");
  const auto found = std::ranges::find(sites_, name.empty() ? input_stations_[input] : name, &StationSites::name);
  if (found != sites_.end()) return static_cast<int>(found - sites_.begin());
  const bool is_listed = unknown_.size() < max_unknown_names || unknown_.contains(excerpt(name));
  if (++unknown_[is_listed ? excerpt(name) : "…"] == 1 && is_listed)
    spdlog::warn("station '{}' has no sites, so its detections are left out", excerpt(name));
  return std::nullopt;
}

std::optional<ScanMerge::Item> StationInputs::read(const Bunch& bunch, std::size_t input) {
  const Bunch plain = unwrapped(bunch);
  if (plain.is_bare_gap()) return std::nullopt;
  const v1::Detections detections =
      plain.holds<v1::BistaticTracks>() ? plain.body<v1::BistaticTracks>().taken() : plain.body<v1::Detections>();
  const std::optional<int> station = station_of(detections.station().name(), input);
  if (!station) return std::nullopt;
  const StationSites& sites = sites_[*station];
  ScanReader& reader = readers_[*station];
  const auto complain = [&](const std::string& cause) {
    if (!context_.from_live_stream()) throw InputError("station '{}' {}", excerpt(sites.name), cause);
    spdlog::warn("station '{}' {}", excerpt(sites.name), cause);
  };
  const bool had_rates = reader.without_rate() == 0;
  tracking::Scan scan = reader.read(detections, plain.header).scan;
  if (const double carrier_hz = detections.station().frequency_hz(); carrier_hz != 0 && carrier_hz < min_carrier_hz) {
    if (low_carrier_intervals_[*station]++ == 0) {
      complain(fmt::format("has a carrier frequency of only {0} Hz; for megahertz, write `frequency = \"{0}M\"`",
                           carrier_hz));
    }
    scan.echoes.clear();
  } else if (had_rates && reader.without_rate() > 0) {
    complain("has no carrier frequency, which tracks need; give its input a `frequency`");
  }
  for (tracking::Echo& echo : scan.echoes) echo.range_m -= sites.range_bias_m;
  if (sites.range_bias_sigma_m > 0) scan.bias_sigma_m = sites.range_bias_sigma_m;
  return ScanMerge::Item{.station = *station,
                         .scan = std::move(scan),
                         .wavelength_m = reader.wavelength_m(),
                         .radar = bunch.topic.substr(0, bunch.topic.find('.')),
                         .radar_station = detections.station().name(),
                         .arrived = context_.now()};
}

void StationInputs::count(const ScanMerge::Item& merged) {
  Tally& tally = tallies_[merged.station];
  if (tally.intervals++ == 0) tally.first_ns = merged.scan.time_ns;
  tally.late_intervals += merged.is_late ? 1 : 0;
  tally.last_ns = merged.scan.time_ns;
  tally.wavelength_m = merged.wavelength_m;
  tally.has_bearings = tally.has_bearings || std::ranges::any_of(merged.scan.echoes, &tracking::Echo::has_bearing);
}

void StationInputs::summarise() const {
  for (std::size_t station = 0; station < sites_.size(); ++station) {
    const Tally& own = tallies_[station];
    const auto say = [&](bool applies, const std::string& text) {
      if (applies) context_.summarise(fmt::format("station '{}' {}", excerpt(sites_[station].name), text));
    };
    const auto is_other = [&](const Tally& other) { return &other != &own && other.intervals > 0; };
    const auto overlaps = [&](const Tally& other) {
      return is_other(other) && other.first_ns <= own.last_ns && own.first_ns <= other.last_ns;
    };
    say(own.intervals == 0, "gave no interval");
    say(own.intervals > 1 && std::ranges::any_of(tallies_, is_other) && std::ranges::none_of(tallies_, overlaps),
        fmt::format("starts at {}, and shares no time with another; check its `start_time`",
                    format_time(own.first_ns)));
    say(own.late_intervals > 0, fmt::format("was too late with {}", counted(own.late_intervals, "interval")));
    say(readers_[station].without_rate() > 0, fmt::format("has no frequency, so {} could not be used",
                                                          counted(readers_[station].without_rate(), "detection")));
    say(low_carrier_intervals_[station] > 0, fmt::format("has a carrier under 1 MHz, so {} could not be used",
                                                         counted(low_carrier_intervals_[station], "interval")));
    say(readers_[station].surplus() > 0,
        fmt::format("had {} beyond the {} strongest of an interval, which were left out",
                    counted(readers_[station].surplus(), "detection"), ScanReader::max_echoes));
  }
  for (const auto& [name, count] : unknown_)
    context_.summarise(
        fmt::format("left out {} of station '{}', which has no sites", counted(count, "interval"), name));
}

}  // namespace wakeline::locate
