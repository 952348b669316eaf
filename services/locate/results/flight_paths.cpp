#include "services/locate/results/flight_paths.hpp"

#include <algorithm>
#include <utility>

#include "services/locate/results/sky_geometry.hpp"

namespace wakeline::locate {
namespace {

constexpr std::size_t max_path_points = 60'000;

/// With points further apart, a turn would no longer look like one.
constexpr double max_spacing_s = 16;

double seconds_apart(const FlightPaths::Point& a, const FlightPaths::Point& b) {
  return std::abs(static_cast<double>(a.time_ns) - static_cast<double>(b.time_ns)) * 1e-9;
}

template <class Paths>
auto ended_first(Paths& paths) {
  return std::ranges::min_element(paths, {}, [](const auto& entry) { return entry.second.points.back().time_ns; });
}

}  // namespace

void FlightPaths::extend(Path& path, const Point& point) const {
  std::vector<Point>& points = path.points;
  if (points.size() > 1 && seconds_apart(points.back(), points.end()[-2]) < 0.99 * spacing_s_) points.pop_back();
  points.push_back(point);
}

void FlightPaths::add(const v1::AircraftStates& sky) {
  for (const v1::AircraftState& aircraft : sky.aircraft()) {
    Path& path = tracks_[aircraft.track()];
    extend(path, {sky.time_ns(), position_in(aircraft)});
    if (aircraft.checked() && !std::exchange(path.was_checked, true)) ++checked_tracks_;
    if (aircraft.icao().empty()) continue;
    path.icao = aircraft.icao();
    path.callsign = aircraft.callsign();
  }
  for (const v1::AdsbState& flight : sky.adsb()) extend(adsb_[flight.icao()], {sky.time_ns(), position_in(flight)});
  while (points() > max_path_points) shrink();
}

std::size_t FlightPaths::points() const {
  std::size_t count = 0;
  for (const auto& [track, path] : tracks_) count += path.points.size();
  for (const auto& [icao, path] : adsb_) count += path.points.size();
  return count;
}

void FlightPaths::shrink() {
  if (spacing_s_ < max_spacing_s) {
    spacing_s_ *= 2;
    const auto thin = [&](Path& path) {
      for (const Point& point : std::exchange(path.points, {})) extend(path, point);
    };
    for (auto& [track, path] : tracks_) thin(path);
    for (auto& [icao, path] : adsb_) thin(path);
    return;
  }
  const auto track = ended_first(tracks_);
  const auto flight = ended_first(adsb_);
  if (track == tracks_.end() ||
      (flight != adsb_.end() && flight->second.points.back().time_ns <= track->second.points.back().time_ns)) {
    adsb_.erase(flight);
    return;
  }
  tracks_.erase(track);
  ++dropped_tracks_;
}

}  // namespace wakeline::locate
