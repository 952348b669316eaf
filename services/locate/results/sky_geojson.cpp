#include <nlohmann/json.hpp>

#include "common/base/time.hpp"
#include "services/locate/results/sky_documents.hpp"
#include "services/locate/results/sky_geometry.hpp"

namespace wakeline::locate {
namespace {

using Json = nlohmann::json;

/// A millionth of a degree is 11 cm.
Json coordinates_of(const geometry::Geodetic& position) {
  const auto rounded = [](double value, double steps) { return std::round(value * steps) / steps; };
  return {rounded(std::remainder(position.longitude_deg, 360), 1e6), rounded(position.latitude_deg, 1e6),
          rounded(position.height_m, 10)};
}

Json point_geometry(const geometry::Geodetic& position) {
  return {{"type", "Point"}, {"coordinates", coordinates_of(position)}};
}

/// The format asks that a line be cut where it crosses the antimeridian.
Json line_geometry(const std::vector<geometry::Geodetic>& points) {
  if (points.size() == 1) return point_geometry(points[0]);
  Json lines = Json::array({Json::array({coordinates_of(points[0])})});
  for (std::size_t i = 1; i < points.size(); ++i) {
    const geometry::Geodetic& from = points[i - 1];
    const geometry::Geodetic& to = points[i];
    if (std::abs(to.longitude_deg - from.longitude_deg) > 180) {
      const double edge_deg = std::copysign(180, from.longitude_deg);
      const double turn_deg = std::remainder(to.longitude_deg - from.longitude_deg, 360);
      const double fraction = turn_deg == 0 ? 0 : (edge_deg - from.longitude_deg) / turn_deg;
      geometry::Geodetic cut{std::lerp(from.latitude_deg, to.latitude_deg, fraction), edge_deg,
                             std::lerp(from.height_m, to.height_m, fraction)};
      lines.back().push_back(coordinates_of(cut));
      cut.longitude_deg = -edge_deg;
      lines.push_back(Json::array({coordinates_of(cut)}));
    }
    lines.back().push_back(coordinates_of(to));
  }
  if (lines.size() == 1) return {{"type", "LineString"}, {"coordinates", lines[0]}};
  return {{"type", "MultiLineString"}, {"coordinates", lines}};
}

}  // namespace

std::string sky_geojson(const FlightPaths& paths, const v1::AircraftStates& last) {
  std::vector<std::string> features;
  const auto add = [&](Json geometry, Json properties) {
    const Json feature{{"type", "Feature"}, {"geometry", std::move(geometry)}, {"properties", std::move(properties)}};
    features.push_back(feature.dump(-1, ' ', false, Json::error_handler_t::replace));
  };
  for (const auto& [track, path] : paths.tracks()) {
    std::vector<geometry::Geodetic> points;
    for (const FlightPaths::Point& point : path.points) points.push_back(point.position);
    add(line_geometry(points), {{"kind", "track"},
                                {"track", track},
                                {"icao", path.icao},
                                {"callsign", path.callsign},
                                {"checked", path.was_checked},
                                {"start", format_time(path.points.front().time_ns)},
                                {"end", format_time(path.points.back().time_ns)}});
  }
  for (const v1::StationState& station : last.stations()) {
    add(point_geometry(position_in(station.transmitter())), {{"kind", "transmitter"}, {"station", station.name()}});
    add(point_geometry(position_in(station.receiver())), {{"kind", "receiver"}, {"station", station.name()}});
  }
  for (const RangeEllipse& ellipse : range_ellipses(last)) {
    if (ellipse.track->aircraft() != 0) continue;
    add(line_geometry(ellipse.points), {{"kind", "ellipse"},
                                        {"station", last.stations(ellipse.station).name()},
                                        {"bistatic_range_m", std::round(ellipse.track->bistatic_range_m())}});
  }
  return fmt::format("{{\"type\": \"FeatureCollection\", \"features\": [\n{}\n]}}\n", fmt::join(features, ",\n"));
}

}  // namespace wakeline::locate
