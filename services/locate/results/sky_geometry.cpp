#include "services/locate/results/sky_geometry.hpp"

#include <algorithm>

#include "kernels/tracking/sites.hpp"
#include "services/payloads/geodetic.hpp"

namespace wakeline::locate {
namespace {

/// This is halfway up to where airliners cruise.
constexpr double usual_flight_height_m = 5000;
constexpr int drawn_ellipse_points = 96;

template <class State>
void check_position(const State& state) {
  if (!(std::abs(state.latitude_deg()) <= 90 && std::abs(state.longitude_deg()) <= 360 &&
        std::abs(state.height_m()) < 1e7))
    throw BadMessage("it has a position that is not on the Earth");
}

}  // namespace

v1::AircraftStates checked_sky(const Bunch& bunch) {
  auto sky = bunch.body<v1::AircraftStates>();
  if (sky.stations().empty()) throw BadMessage("it has no station");
  for (const v1::StationState& station : sky.stations()) {
    check_position(station.transmitter());
    check_position(station.receiver());
  }
  for (const v1::AircraftState& aircraft : sky.aircraft()) {
    check_position(aircraft);
    if (aircraft.covariance_size() != 36) throw BadMessage("a track has no covariance of 6 by 6");
  }
  std::ranges::for_each(sky.adsb(), check_position<v1::AdsbState>);
  return sky;
}

std::vector<RangeEllipse> range_ellipses(const v1::AircraftStates& sky) {
  std::vector<RangeEllipse> ellipses;
  for (int index = 0; index < sky.stations_size(); ++index) {
    const v1::StationState& station = sky.stations(index);
    const tracking::Sites sites(geodetic_of(station.transmitter()), geodetic_of(station.receiver()));
    const double ground_m = (station.transmitter().height_m() + station.receiver().height_m()) / 2;
    for (const v1::BistaticTrack& track : station.tracks()) {
      const auto owner = std::ranges::find(sky.aircraft(), track.aircraft(), &v1::AircraftState::track);
      const double height_m = owner != sky.aircraft().end() ? owner->height_m() : usual_flight_height_m;
      auto curve = sites.ellipse(track.bistatic_range_m(), height_m, drawn_ellipse_points);
      if (curve.empty()) curve = sites.ellipse(track.bistatic_range_m(), ground_m, drawn_ellipse_points);
      if (curve.empty() || !std::isfinite(curve[0].x)) continue;
      curve.push_back(curve.front());
      RangeEllipse& ellipse = ellipses.emplace_back(RangeEllipse{index, &track});
      for (const geometry::Vec3& point : curve) ellipse.points.push_back(to_geodetic(n_vector_of(point)));
    }
  }
  return ellipses;
}

GroundPlane::GroundPlane(const v1::AircraftStates& sky)
    : origin_(geodetic_of(sky.stations(0).receiver())), coordinates_(geometry::Coordinates::local(origin_)) {}

geometry::Vec2 GroundPlane::point(const geometry::Geodetic& position) const {
  const geometry::Geodetic foot{position.latitude_deg, position.longitude_deg};
  return geometry::Vec3f::of(coordinates_.from_ecef(to_ecef(foot))).xy();
}

geometry::Vec2 GroundPlane::vector(const geometry::Geodetic& position, double east, double north) const {
  return geometry::Vec3f::of(coordinates_.axes_of(position).outward({east, north, 0})).xy();
}

std::string GroundPlane::origin_text() const {
  const double longitude_deg = std::remainder(origin_.longitude_deg, 360);
  return fmt::format("{:.3f}° {}, {:.3f}° {}", std::abs(origin_.latitude_deg), origin_.latitude_deg < 0 ? 'S' : 'N',
                     std::abs(longitude_deg), longitude_deg < 0 ? 'W' : 'E');
}

std::string track_label(const v1::AircraftState& aircraft) {
  std::string number = fmt::format("{}{}", aircraft.track(), aircraft.checked() ? "" : "?");
  if (aircraft.icao().empty()) return number;
  return fmt::format("{} {}", number, aircraft.callsign().empty() ? aircraft.icao() : aircraft.callsign());
}

}  // namespace wakeline::locate
