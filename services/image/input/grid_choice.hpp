#pragma once

#include "services/image/input/collection.hpp"

namespace wakeline::image {

struct GridChoice {
  v1::Grid grid;
  geometry::Vec3 scene_size_m;  ///< The grid covers only the middle of a scene that is too large.
  geometry::Vec3 scene_middle;
  /// The antennas keep to one line or far from the scene, and do not scan an area over it.
  bool looks_from_aside;
  double turn_rad;  ///< The angle of azimuth over which the antennas see the scene's middle.
};

/// Returns the azimuth in which the antennas see a position, within half a turn of `near_rad`.
double azimuth_rad(const imaging::Antennas& antennas, const geometry::Vec3& position, double near_rad);

/// Chooses a grid that samples the resolution 1.5 to 3 times, over the scene or up to 4,096 pixels a side of its
/// middle. There is none if the pulses see nothing of the plane at that height.
std::optional<GridChoice> choose_grid(const Collection& collection, double height_m);

}  // namespace wakeline::image
