#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "common/device/archive.hpp"
#include "kernels/geometry/earth.hpp"
#include "services/formats/raster/npy.hpp"
#include "services/output/output_file.hpp"

namespace wakeline {

inline constexpr int latitude_longitude_epsg = 4326;

/// What a file says that its values are heights above.
enum class VerticalDatum : std::uint8_t { unstated, ellipsoid, geoid };

/// Says where a raster lies. Its first row is the top one, and `left` and `top` are the first pixel's centre.
struct Georeference {
  double left;
  double top;
  double x_step;
  double y_step;  ///< It is positive if y falls from row to row.
  int epsg = 0;
  /// If there is no EPSG code, x and y are east and north on the plane that is level at this origin.
  std::optional<geometry::Geodetic> origin;
  VerticalDatum datum = VerticalDatum::unstated;
};

struct Raster {
  Matrix matrix;  ///< It has NaN where the file has no data.
  std::optional<Georeference> georeference;
};

/// Reads the first band. Throws InputError.
Raster read_geotiff(const std::string& path);

/// Writes one band of floats in tiles, with NaN for no data. The file is whole from the start, with pixels of zero, and
/// is then filled in any order and by any threads. Its calls throw Failure.
class GeoTiffWriter {
 public:
  static constexpr int tile_side = 256;
  enum class Pixel : std::uint8_t { real, complex };

  GeoTiffWriter() = default;
  GeoTiffWriter(const std::filesystem::path& path, int columns, int rows, Georeference georeference, Pixel pixel);

  /// Writes a rectangle that lies within one tile. `tile_rows` has its rows from the top, each as wide as the tile and
  /// zero outside the rectangle.
  void write(int column, int row, int columns, std::span<const float> tile_rows);

  /// Returns where the tiles that hold these rows begin and end in the file.
  std::array<std::uint64_t, 2> bytes_of_rows(int row, int rows) const;

  OutputFile& file() { return file_; }
  void keep(Archive& archive) { archive(file_, columns_, pixel_floats_); }

 private:
  std::size_t tile_bytes() const;

  OutputFile file_;
  int columns_ = 0;
  int pixel_floats_ = 1;
};

}  // namespace wakeline
