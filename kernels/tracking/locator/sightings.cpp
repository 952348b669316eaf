// What the locator tells a survey of the sites.
#include <algorithm>

#include "kernels/tracking/locator/locator.hpp"

namespace wakeline::tracking {
namespace {

struct SightingCuts {
  /// A site that is wrong by a few kilometres puts its track within these of the aircraft, which then does not take it.
  double reach_m = 6000;
  double reach_mps = 30;
  /// A station's track lags a manoeuvre by about this.
  double min_rate_sigma_mps = 0.5;
};

constexpr SightingCuts sighting_cuts;

}  // namespace

/// The station's track that the aircraft has, or else the nearest that no aircraft has.
std::optional<Sighting::Range> Locator::sighted_range(const AircraftTrack& aircraft, int station) const {
  const StationTracker& tracker = stations_[station].tracker;
  const MapPoint expected = MapPoint::of(aircraft.filter, sites_[station]);
  std::optional<Sighting::Range> nearest;
  double min_distance = 1;
  for (const StationTrack& track : tracker.tracks()) {
    if (!track.confirmed() || track.echo == unassigned) continue;
    const std::uint64_t owner = claimant_of(station, track);
    if (owner != 0 && owner != aircraft.id) continue;
    const BistaticState state = track.likely_state(seconds_between(*tracker.time_ns(), time_ns_));
    const double distance = std::hypot((state.mean[bistatic::range] - expected.range_m) / sighting_cuts.reach_m,
                                       (state.mean[bistatic::rate] - expected.rate_mps) / sighting_cuts.reach_mps);
    if (!(distance < min_distance)) continue;
    min_distance = distance;
    // Neighbours on the map add a passing error that is as large as the lasting bias.
    nearest = {station,
               state.mean[bistatic::range],
               std::hypot(state.sigma(bistatic::range), stations_[station].bias_sigma_m),
               state.mean[bistatic::rate],
               std::hypot(state.sigma(bistatic::rate), sighting_cuts.min_rate_sigma_mps),
               stations_[station].bias_sigma_m};
  }
  return nearest;
}

std::vector<Sighting> Locator::sightings() const {
  std::vector<Sighting> all;
  if (live_groups() < cuts_.secure_support) return all;
  for (const AircraftTrack& aircraft : aircraft_) {
    if (support(aircraft) < fixing_support) continue;
    const FlightState state = aircraft.filter.state();
    Sighting sighting{position_of(state), velocity_of(state)};
    // Each aircraft begins with another station, so that all of a large number have their turn.
    for (std::size_t turn = 0; turn < stations_.size() && std::ssize(sighting.ranges) < Sighting::max_ranges; ++turn) {
      const auto station = static_cast<int>((aircraft.id + turn) % stations_.size());
      const auto has_its_group = [&](const Sighting::Range& other) {
        return groups_[other.station] == groups_[station];
      };
      if (!is_live(station) || std::ranges::any_of(sighting.ranges, has_its_group)) continue;
      if (const auto range = sighted_range(aircraft, station)) sighting.ranges.push_back(*range);
    }
    if (std::ssize(sighting.ranges) >= cuts_.secure_support) all.push_back(std::move(sighting));
  }
  return all;
}

}  // namespace wakeline::tracking
