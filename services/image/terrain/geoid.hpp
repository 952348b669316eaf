#pragma once

#include "kernels/geometry/earth.hpp"

namespace wakeline::image {

/// Returns how far sea level lies above the ellipsoid, by the model EGM96. Throws InputError if PROJ lacks its grid.
double geoid_height_m(const geometry::Geodetic& location);

}  // namespace wakeline::image
