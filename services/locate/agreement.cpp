#include "services/locate/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/strings.hpp"
#include "kernels/geometry/earth.hpp"

namespace wakeline::locate {
namespace {

/// Stations that agree give an aircraft well within this time.
constexpr double min_doubt_s = 6;

/// A station that has fewer than this fraction of the others' aircraft, but tracks of its own, sees another sky.
constexpr double min_shared_fraction = 0.1;

/// ADS-B's positions are late by up to a second, and so by about this distance.
constexpr double adsb_slack_m = 100;

}  // namespace

void Agreement::add(const v1::AircraftStates& sky, double period_s) {
  stations_.resize(sky.stations_size());
  int with_tracks = 0;
  for (int index = 0; index < sky.stations_size(); ++index) {
    const auto& tracks = sky.stations(index).tracks();
    StationTally& tally = stations_[index];
    tally.name = sky.stations(index).name();
    with_tracks += tracks.empty() ? 0 : 1;
    const auto spare = std::ranges::count(tracks, 0, &v1::BistaticTrack::aircraft);
    const auto shared = tracks.size() - spare;
    tally.shared_s += period_s * static_cast<double>(shared);
    tally.apart_s += period_s * static_cast<double>(std::clamp<std::int64_t>(sky.aircraft_size() - shared, 0, spare));
  }
  if (with_tracks >= 3 && sky.missing().empty()) with_tracks_s_ += period_s;
  has_aircraft_ = has_aircraft_ || !sky.aircraft().empty();
  add_adsb(sky);
}

void Agreement::add_adsb(const v1::AircraftStates& sky) {
  for (const v1::AircraftState& track : sky.aircraft()) {
    const auto truth = std::ranges::find(sky.adsb(), track.icao(), &v1::AdsbState::icao);
    if (track.icao().empty() || truth == sky.adsb().end()) continue;
    const auto on_ground = [](const auto& state) {
      return to_ecef(geometry::Geodetic{state.latitude_deg(), state.longitude_deg()});
    };
    adsb_ = {adsb_.states + 1, adsb_.squared_distances + std::pow(length(on_ground(track) - on_ground(*truth)), 2),
             adsb_.variances + std::pow(track.east_sigma_m(), 2) + std::pow(track.north_sigma_m(), 2)};
  }
}

std::vector<std::string> Agreement::describe() const {
  std::vector<std::string> lines;
  if (!has_aircraft_ && with_tracks_s_ >= min_doubt_s) {
    lines.emplace_back(
        "three or more stations had tracks, but their ellipses never met; check the sites, the clocks, and which input "
        "belongs to which transmitter");
  }
  for (const StationTally& station : stations_) {
    if (station.apart_s < min_doubt_s || station.shared_s > min_shared_fraction * station.apart_s) continue;
    lines.push_back(fmt::format(
        "station '{}' has tracks, but hardly any of the others' aircraft; check its sites, its clock and its input",
        excerpt(station.name)));
  }
  if (adsb_.states == 0) return lines;
  const double distance_m = std::sqrt(adsb_.squared_distances / adsb_.states);
  const double stated_m = std::sqrt(adsb_.variances / adsb_.states);
  lines.push_back(fmt::format(
      "the tracks lie {:.0f} m RMS from ADS-B, and their deviations come to {:.0f} m{}", distance_m, stated_m,
      distance_m > std::hypot(2 * stated_m, adsb_slack_m) ? "; a site or a clock is likely wrong" : ""));
  return lines;
}

}  // namespace wakeline::locate
