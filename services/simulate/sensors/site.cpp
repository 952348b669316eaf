#include "services/simulate/sensors/site.hpp"

namespace wakeline::simulate {

void Site::declare(SettingList& list, const std::string& owner) {
  list.add(position_m, {prefix + "position_m", owner + "'s x, y and z, in the frame of the truth", "m", -1e9, 1e9});
  list.add(latitude_deg, {prefix + "latitude_deg", "On WGS-84, in place of that: its latitude", "deg", -90, 90});
  list.add(longitude_deg, {prefix + "longitude_deg", "Its longitude", "deg", -360, 360});
  list.add(height_m, {prefix + "height_m", "Its height above the ellipsoid", "m", -2e4, 1e8});
}

geometry::Vec3 Site::in(const TruthFrame& frame) const {
  const bool globe = frame.space == motion::Space::globe;
  if (latitude_deg || longitude_deg || height_m) {
    const std::string key = prefix + (latitude_deg ? "latitude_deg" : (longitude_deg ? "longitude_deg" : "height_m"));
    if (!globe) throw WrongKey(key, "needs frame = \"wgs84\"");
    if (!position_m.empty()) throw WrongKey(key, fmt::format("does not go with {}position_m", prefix));
    if (!latitude_deg || !longitude_deg) throw WrongKey(key, "needs both a latitude and a longitude");
    return frame.coordinates.from_ecef(
        to_ecef(geometry::Geodetic{*latitude_deg, *longitude_deg, height_m.value_or(0)}));
  }
  const std::string key = prefix + "position_m";
  if (position_m.size() == 1 || position_m.size() > 3) throw WrongKey(key, "takes 2 or 3 numbers");
  std::vector<double> parts = position_m;
  parts.resize(3);
  const geometry::Vec3 point{parts[0], parts[1], parts[2]};
  if (globe && length(frame.coordinates.ecef(point)) < 6.3e6)
    throw WrongKey(key, fmt::format("is not on the Earth; give {0}latitude_deg and {0}longitude_deg", prefix));
  return point;
}

bool is_mapped_in_degrees(const TruthFrame& frame) {
  return frame.space == motion::Space::globe && length(frame.coordinates.origin) == 0;
}

geometry::Vec3 map_point(const TruthFrame& frame, const geometry::Vec3& point) {
  if (!is_mapped_in_degrees(frame)) return point;
  const geometry::Geodetic location = geometry::to_geodetic(geometry::n_vector_of(point));
  return {location.longitude_deg, location.latitude_deg};
}

geometry::Axes local_axes(const TruthFrame& frame, const geometry::Vec3& point) {
  if (frame.space != motion::Space::globe) return {};
  return frame.coordinates.axes_of(to_geodetic(n_vector_of(frame.coordinates.ecef(point))));
}

}  // namespace wakeline::simulate
