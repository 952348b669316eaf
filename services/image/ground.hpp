#pragma once

#include "kernels/imaging/geometry.hpp"
#include "services/files/geotiff.hpp"
#include "services/image/grid.hpp"
#include "services/image/image_settings.hpp"

namespace wakeline {

/// Tells quickly, and never wrongly, that a pulse sees nothing of a patch.
struct Footprint {
  imaging::Ball whole;
  std::vector<imaging::Ball> parts;

  bool is_seen_by(const imaging::Ping& ping, int segments, const imaging::Beam& beam) const;
};

struct Surface {
  std::vector<imaging::Tile> tiles;
  std::vector<float> heights_m;  ///< None without a height map.
  Footprint footprint;
};

/// Where an image's pixels are, in the coordinates of its pulses. Its calls throw InputError.
class Ground {
 public:
  Ground(const ImageSettings& settings, const v1::Pulses& facts);

  /// The grid and its place on the Earth.
  const v1::ImagePatch& layout() const { return layout_; }
  std::string summary() const;

  std::size_t pixel_bytes() const { return heights_ ? 13 : 9; }
  Surface surface(const Patch& patch) const;

 private:
  bool is_projected() const { return layout_.epsg() != 0 && layout_.has_origin(); }
  void choose_spans(const ImageSettings& settings, const v1::Pulses& facts);
  void load_heights();

  /// A point of the grid, at a height above the origin.
  motion::Vec3 point(double column, double row, double height_m) const;

  /// The height map's column and row, and what to add to its value there.
  motion::Vec3 map_place(double column, double row) const;
  void add_heights(const Patch& tile_pixels, const Patch& patch, std::vector<float>& heights_m) const;

  v1::ImagePatch layout_;
  motion::Coordinates local_;
  double height_m_;
  std::string heights_path_;
  std::optional<Raster> heights_;
};

}  // namespace wakeline
