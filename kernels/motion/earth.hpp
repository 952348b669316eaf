#pragma once

#include "kernels/motion/vec3.hpp"

/// The WGS-84 ellipsoid. A place is held as its upward normal, which unlike latitude and longitude has no pole.
namespace wakeline::motion {

inline constexpr double equator_radius_m = 6'378'137;
inline constexpr double flattening = 1 / 298.257223563;
inline constexpr double eccentricity2 = flattening * (2 - flattening);

struct Geodetic {
  double latitude_deg = 0;
  double longitude_deg = 0;
  double height_m = 0;
};

struct Place {
  Vec3 up;
  double height_m;
};

/// East, north and up, in some other frame.
struct Axes {
  Vec3 east{1, 0, 0};
  Vec3 north{0, 1, 0};
  Vec3 up{0, 0, 1};

  WAKELINE_HOST_DEVICE Vec3 inward(const Vec3& a) const { return {dot(a, east), dot(a, north), dot(a, up)}; }
  WAKELINE_HOST_DEVICE Vec3 outward(const Vec3& a) const { return east * a.x + north * a.y + up * a.z; }
};

/// At a pole, north is along the meridian of the given longitude.
WAKELINE_HOST_DEVICE Axes axes_at(const Geodetic& place) {
  const double sin_lat = std::sin(place.latitude_deg * degree);
  const double cos_lat = std::cos(place.latitude_deg * degree);
  const double sin_lon = std::sin(place.longitude_deg * degree);
  const double cos_lon = std::cos(place.longitude_deg * degree);
  return {{-sin_lon, cos_lon, 0},
          {-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat},
          {cos_lat * cos_lon, cos_lat * sin_lon, sin_lat}};
}

/// The radius of curvature from east to west.
WAKELINE_HOST_DEVICE double normal_radius_m(const Vec3& up) {
  return equator_radius_m / std::sqrt(1 - eccentricity2 * up.z * up.z);
}

WAKELINE_HOST_DEVICE Vec3 to_ecef(const Place& place) {
  const double radius = normal_radius_m(place.up);
  return place.up * (radius + place.height_m) - Vec3{0, 0, eccentricity2 * radius * place.up.z};
}

WAKELINE_HOST_DEVICE Vec3 to_ecef(const Geodetic& place) { return to_ecef(Place{axes_at(place).up, place.height_m}); }

WAKELINE_HOST_DEVICE Geodetic to_geodetic(const Place& place) {
  const Vec3& up = place.up;
  return {std::atan2(up.z, std::sqrt(up.x * up.x + up.y * up.y)) / degree, std::atan2(up.y, up.x) / degree,
          place.height_m};
}

/// Bowring's iteration, without angles: the normal runs from the meridian's centre of curvature through the point.
/// Two rounds reach rounding error from 1,000 km under the surface out to the Moon.
WAKELINE_HOST_DEVICE Place place_of(const Vec3& ecef) {
  constexpr double squash = 1 - flattening;
  constexpr double focus_m = eccentricity2 * equator_radius_m;
  Vec3 normal{ecef.x, ecef.y, ecef.z / (squash * squash)};
  for (int round = 0; round < 2; ++round) {
    const Vec3 reduced = unit({normal.x, normal.y, normal.z * squash});
    const double inward = focus_m * (reduced.x * reduced.x + reduced.y * reduced.y);
    normal = {ecef.x - inward * reduced.x, ecef.y - inward * reduced.y,
              ecef.z + focus_m / squash * reduced.z * reduced.z * reduced.z};
  }
  const Vec3 up = unit(normal);
  return {up, dot(ecef, up) - equator_radius_m * std::sqrt(1 - eccentricity2 * up.z * up.z)};
}

/// By how much the normal tilts along a short level vector.
WAKELINE_HOST_DEVICE Vec3 tilt(const Place& place, const Vec3& level) {
  const double radius = normal_radius_m(place.up);
  const double cube = radius * radius * radius * (1 / (equator_radius_m * equator_radius_m));
  const Vec3 northward = across({0, 0, 1}, place.up);
  const double extra = eccentricity2 * cube / ((1 - eccentricity2) * cube + place.height_m);
  return (level + northward * (extra * level.z)) * (1 / (radius + place.height_m));
}

/// ECEF motion, from a velocity and an acceleration as they are felt by one to whom the Earth seems flat.
WAKELINE_HOST_DEVICE Kinematics over_the_earth(const Place& place, const Vec3& velocity, const Vec3& acceleration) {
  const Vec3 level = across(velocity, place.up);
  const Vec3 tilting = tilt(place, level);
  return {to_ecef(place), velocity, acceleration + tilting * dot(velocity, place.up) - place.up * dot(level, tilting)};
}

/// The frame of results on the globe: ECEF, or east, north and up from an origin.
struct Coordinates {
  Vec3 origin;
  Axes axes;

  static Coordinates local(const Geodetic& origin) { return {to_ecef(origin), axes_at(origin)}; }

  WAKELINE_HOST_DEVICE Vec3 from_ecef(const Vec3& point) const { return axes.inward(point - origin); }
  WAKELINE_HOST_DEVICE Vec3 ecef(const Vec3& point) const { return origin + axes.outward(point); }

  /// The axes of a place, in this frame.
  WAKELINE_HOST_DEVICE Axes axes_of(const Geodetic& place) const {
    const Axes own = axes_at(place);
    return {axes.inward(own.east), axes.inward(own.north), axes.inward(own.up)};
  }
};

/// Clockwise from north, from 0 up to 360.
WAKELINE_HOST_DEVICE double compass_deg(double angle_deg) {
  const double wrapped = angle_deg - 360 * std::floor(angle_deg / 360);
  return wrapped < 360 ? wrapped : 0;
}

WAKELINE_HOST_DEVICE double course_deg(const Vec3& east_north) {
  return compass_deg(std::atan2(east_north.x, east_north.y) / degree);
}

}  // namespace wakeline::motion
