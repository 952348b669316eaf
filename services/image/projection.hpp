#pragma once

#include "kernels/motion/earth.hpp"

/// Map coordinates on WGS-84, by their EPSG codes. A point's z is its height above the ellipsoid.
namespace wakeline::projection {

/// Longitude and latitude, and the UTM zones.
bool is_known(int epsg);
int utm_zone_of(const motion::Geodetic& place);

motion::Geodetic to_geodetic(int epsg, const motion::Vec3& point);
motion::Vec3 from_geodetic(int epsg, const motion::Geodetic& place);

}  // namespace wakeline::projection
