#pragma once

#include <functional>
#include <vector>

#include "kernels/imaging/beam.hpp"

namespace wakeline::imaging {

/// A rectangle of a grid's pixels.
struct Patch {
  int column;
  int row;
  int columns;
  int rows;

  std::size_t pixels() const { return std::size_t{1} * columns * rows; }
  bool operator==(const Patch&) const = default;
};

/// The bounding spheres of a patch. They tell quickly, and never wrongly, that a pulse sees nothing of it.
struct Footprint {
  BoundingSphere whole;
  std::vector<BoundingSphere> parts;

  /// `tiles` lie row by row, with `across` of them in each row.
  static Footprint of(const std::vector<Tile>& tiles, int across);

  bool is_seen_by(const CompressedPulse& pulse, int segments, const Illumination& illumination) const;
};

/// Returns the point of a grid at a column, a row and a height.
using GridPoint = std::function<Vec3(double column, double row, double height_m)>;

/// Returns the tile whose first pixel is that of `own`, and whose pixels have the heights from the first of `span_m` to
/// the second. Without `is_curved`, the grid's points must be linear in their arguments.
Tile fit_tile(const GridPoint& point, const Patch& own, std::array<double, 2> span_m, bool is_curved);

/// Where the pixels of a patch lie.
struct Surface {
  std::vector<Tile> tiles;
  std::vector<float> heights_m;  ///< It has a height for each pixel, or is empty if all the tiles are level.
  Footprint footprint;

  /// Calls `tile_of` with the pixels of each tile, on all threads. With `has_heights`, it must fill in their heights,
  /// at the pointer that it is given and with the patch's pitch.
  static Surface of(const Patch& patch, bool has_heights,
                    const std::function<Tile(const Patch& own, float* heights_m)>& tile_of);
};

}  // namespace wakeline::imaging
