#include "services/formats/raster/geotiff.hpp"

#include <geotiff/geotiffio.h>
#include <geotiff/xtiffio.h>

#include <cstring>
#include <pugixml.hpp>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline {
namespace {

/// A classic TIFF ends at 4 GiB, so more bytes of pixels than this go into a BigTIFF.
constexpr std::size_t max_classic_tiff_bytes = 4'000'000'000;

/// Tiles start on a page of memory, so that no page is shared by two.
constexpr std::uint64_t first_tile_offset = 4096;

std::size_t tiles_in(int pixels) { return (pixels + GeoTiffWriter::tile_side - 1) / GeoTiffWriter::tile_side; }

std::string& last_tiff_error() {
  static std::string message;
  return message;
}

using TiffHandle = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

void catch_tiff_errors() {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char*, const char* format, va_list values) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    last_tiff_error() = printable(text.data());
  });
}

/// Stands in for a file, and collects all that libtiff writes but the tiles, for which it only leaves space.
struct TiffOutline {
  std::vector<char> blank_tile;
  std::vector<std::pair<std::uint64_t, std::string>> writes;
  std::uint64_t position = 0;
  std::uint64_t size = 0;

  static tmsize_t write(thandle_t handle, void* bytes, tmsize_t count) {
    auto& self = *static_cast<TiffOutline*>(handle);
    if (bytes != self.blank_tile.data())
      self.writes.emplace_back(self.position, std::string(static_cast<const char*>(bytes), count));
    self.size = std::max(self.size, self.position += count);
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    auto& self = *static_cast<TiffOutline*>(handle);
    if (from != SEEK_SET) offset += from == SEEK_END ? self.size : self.position;
    return self.position = offset;
  }

  TiffHandle open(const std::string& name, const char* mode) {
    catch_tiff_errors();
    return {XTIFFClientOpen(
                name.c_str(), mode, this, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, write, seek,
                [](thandle_t) { return 0; }, [](thandle_t handle) { return static_cast<TiffOutline*>(handle)->size; },
                nullptr, nullptr),
            &TIFFClose};
  }
};

/// Returns null if the file's key directory is damaged.
std::unique_ptr<GTIF, decltype(&GTIFFree)> open_geo_keys(TIFF* file) {
  return {GTIFNewEx(file, nullptr, nullptr), &GTIFFree};
}

std::span<const double> geo_numbers(TIFF* file, std::uint32_t tag) {
  std::uint16_t count = 0;
  const double* values = nullptr;
  if (TIFFGetField(file, tag, &count, &values) != 1) return {};
  return {values, count};
}

/// libtiff gives a tag that it does not know as a count and its values, and one that it knows as a string.
std::string_view gdal_text(TIFF* file, std::uint32_t tag) {
  const TIFFField* const field = TIFFFindField(file, tag, TIFF_ASCII);
  std::uint32_t count = 0;
  const char* text = nullptr;
  if (field == nullptr) return {};
  if (TIFFFieldPassCount(field) == 0) return TIFFGetField(file, tag, &text) == 1 ? text : "";
  if (TIFFFieldSetGetCountSize(field) != sizeof count || TIFFGetField(file, tag, &count, &text) != 1) return {};
  return {text, ::strnlen(text, count)};
}

/// Throws InputError unless the heights are metres above a geoid or the ellipsoid.
VerticalDatum vertical_datum(int epsg, int unit, const std::string& path) {
  constexpr std::array on_ellipsoid{0, 4979, 5030};
  constexpr std::array on_geoid{3855, 5703, 5773};
  const bool is_on_geoid = std::ranges::count(on_geoid, epsg) > 0;
  if ((unit != 0 && unit != Linear_Meter) || (!is_on_geoid && std::ranges::count(on_ellipsoid, epsg) == 0))
    throw InputError(
        "{}: its heights must be metres above WGS-84 or a geoid, and are in EPSG:{}; gdalwarp can convert them", path,
        epsg);
  if (epsg == 0) return VerticalDatum::unstated;
  return is_on_geoid ? VerticalDatum::geoid : VerticalDatum::ellipsoid;
}

std::optional<Georeference> read_georeference(TIFF* file, const std::string& path) {
  const std::span scale = geo_numbers(file, TIFFTAG_GEOPIXELSCALE);
  const std::span tie = geo_numbers(file, TIFFTAG_GEOTIEPOINTS);
  const std::span matrix = geo_numbers(file, TIFFTAG_GEOTRANSMATRIX);
  if (tie.empty() && matrix.empty()) return std::nullopt;
  const auto keys = open_geo_keys(file);
  if (!keys) throw InputError("{}: its GeoTIFF keys are damaged; gdal_translate -a_srs can write them again", path);
  const auto key = [&](geokey_t wanted) -> int {
    std::uint16_t value = 0;
    GTIFKeyGetSHORT(keys.get(), wanted, &value, 0, 1);
    return value;
  };
  Georeference georeference{};
  if (scale.size() >= 2 && tie.size() == 6)
    georeference = {tie[3] - tie[0] * scale[0], tie[4] + tie[1] * scale[1], scale[0], scale[1]};
  if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0)
    georeference = {matrix[3], matrix[7], matrix[0], -matrix[5]};
  if (!std::isnormal(georeference.x_step * georeference.y_step))
    throw InputError("{}: is rotated or placed by control points; gdalwarp can straighten it", path);
  if (key(GTRasterTypeGeoKey) != RasterPixelIsPoint) {
    georeference.left += georeference.x_step / 2;
    georeference.top -= georeference.y_step / 2;
  }
  georeference.epsg = key(ProjectedCSTypeGeoKey) != 0 ? key(ProjectedCSTypeGeoKey) : key(GeographicTypeGeoKey);
  georeference.datum = vertical_datum(key(VerticalCSTypeGeoKey), key(VerticalUnitsGeoKey), path);
  return georeference;
}

void apply_scale(TIFF* file, Matrix& matrix) {
  const std::string_view tag = gdal_text(file, TIFFTAG_GDAL_METADATA);
  pugi::xml_document metadata;
  metadata.load_buffer(tag.data(), tag.size());
  const auto item = [&](const char* role) {
    return metadata.document_element().find_child_by_attribute("Item", "role", role).text();
  };
  const double scale = item("scale").as_double(1);
  const double offset = item("offset").as_double(0);
  for (float& value : matrix.values) value = static_cast<float>(value * scale + offset);
}

/// Strips are read as tiles of the full width.
void read_first_band(TIFF* file, Matrix& matrix, const std::string& path) {
  std::uint16_t format = 0;
  std::uint16_t bits = 0;
  std::uint16_t bands = 0;
  std::uint16_t layout = 0;
  TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLEFORMAT, &format);
  TIFFGetFieldDefaulted(file, TIFFTAG_BITSPERSAMPLE, &bits);
  TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLESPERPIXEL, &bands);
  TIFFGetFieldDefaulted(file, TIFFTAG_PLANARCONFIG, &layout);
  if (format < 1 || format > 3 || !std::has_single_bit(bits) || bits > 64 ||
      bits < (format == SAMPLEFORMAT_IEEEFP ? 32 : 8))
    throw InputError("{}: must have real numbers of 8 to 64 bits", path);
  const bool tiled = TIFFIsTiled(file) != 0;
  std::uint32_t width = matrix.columns;
  std::uint32_t height = 0;
  if (tiled) TIFFGetField(file, TIFFTAG_TILEWIDTH, &width);
  TIFFGetFieldDefaulted(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &height);
  const std::size_t pitch = std::size_t{bits} / 8 * (layout == PLANARCONFIG_CONTIG ? bands : 1);
  std::vector<char> block(tiled ? TIFFTileSize(file) : TIFFStripSize(file));
  const std::size_t columns = matrix.columns;
  const std::size_t rows = matrix.rows;
  std::uint32_t number = 0;
  for (std::size_t top = 0; top < rows; top += height) {
    for (std::size_t left = 0; left < columns; left += width, ++number) {
      if (TIFFGetStrileByteCount(file, number) == 0) continue;
      if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number, block.data(), std::ssize(block)) < 0)
        throw InputError("{}: is damaged or cut off: {}", path, last_tiff_error());
      visit_scalar(scalar_of_kind("uif"[format - 1], bits / 8), [&](auto value) {
        for (std::size_t row = top; row < std::min(rows, top + height); ++row) {
          for (std::size_t column = left; column < std::min(columns, left + width); ++column) {
            std::memcpy(&value, &block[((row - top) * width + column - left) * pitch], sizeof value);
            matrix.values[row * columns + column] = static_cast<float>(value);
          }
        }
      });
    }
  }
}

bool write_georeference(TIFF* file, Georeference georeference) {
  const auto keys = open_geo_keys(file);
  if (!keys) return false;
  const auto set = [&](geokey_t key, int value) { GTIFKeySet(keys.get(), key, TYPE_SHORT, 1, value); };
  const bool in_degrees = georeference.epsg == latitude_longitude_epsg;
  if (georeference.epsg != 0 || georeference.origin)
    set(GTModelTypeGeoKey, in_degrees ? ModelTypeGeographic : ModelTypeProjected);
  set(GTRasterTypeGeoKey, RasterPixelIsArea);
  double shrink = 1;
  if (georeference.epsg != 0) {
    set(in_degrees ? GeographicTypeGeoKey : ProjectedCSTypeGeoKey, georeference.epsg);
  } else if (georeference.origin) {
    set(GeographicTypeGeoKey, latitude_longitude_epsg);
    set(ProjectedCSTypeGeoKey, KvUserDefined);
    set(ProjectionGeoKey, KvUserDefined);
    set(ProjCoordTransGeoKey, CT_Orthographic);
    set(ProjLinearUnitsGeoKey, Linear_Meter);
    const std::array centre_deg{georeference.origin->longitude_deg, georeference.origin->latitude_deg};
    GTIFKeySet(keys.get(), ProjCenterLongGeoKey, TYPE_DOUBLE, 1, centre_deg[0]);
    GTIFKeySet(keys.get(), ProjCenterLatGeoKey, TYPE_DOUBLE, 1, centre_deg[1]);
    // libtiff stores tags in the order in which they are first set, and this fixes the numbers' place before the keys.
    TIFFSetField(file, TIFFTAG_GEODOUBLEPARAMS, static_cast<int>(centre_deg.size()), centre_deg.data());
    // The projection is of the ellipsoid, on which lengths are shorter than at the origin's height.
    shrink = geometry::equator_radius_m / (geometry::equator_radius_m + georeference.origin->height_m);
  } else {
    set(ProjLinearUnitsGeoKey, Linear_Meter);
  }
  const std::array scale{georeference.x_step * shrink, georeference.y_step * shrink, 0.0};
  const std::array tie{0.0,
                       0.0,
                       0.0,
                       (georeference.left - georeference.x_step / 2) * shrink,
                       (georeference.top + georeference.y_step / 2) * shrink,
                       0.0};
  return GTIFWriteKeys(keys.get()) == 1 &&
         TIFFSetField(file, TIFFTAG_GEOPIXELSCALE, static_cast<int>(scale.size()), scale.data()) == 1 &&
         TIFFSetField(file, TIFFTAG_GEOTIEPOINTS, static_cast<int>(tie.size()), tie.data()) == 1;
}

/// Only newer versions of libtiff know GDAL's tag.
bool declare_nan_as_no_data(TIFF* file) {
  static std::string name = "GDALNoDataValue";
  const TIFFFieldInfo field{TIFFTAG_GDAL_NODATA, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0,
                            name.data()};
  if (TIFFFindField(file, TIFFTAG_GDAL_NODATA, TIFF_ANY) == nullptr) TIFFMergeFieldInfo(file, &field, 1);
  return TIFFSetField(file, TIFFTAG_GDAL_NODATA, "nan") == 1;
}

}  // namespace

Raster read_geotiff(const std::string& path) {
  catch_tiff_errors();
  const TiffHandle file(XTIFFOpen(path.c_str(), "r"), &TIFFClose);
  if (!file) throw InputError("{}: cannot be read as a TIFF file: {}", path, last_tiff_error());
  std::uint32_t columns = 0;
  std::uint32_t rows = 0;
  TIFFGetField(file.get(), TIFFTAG_IMAGEWIDTH, &columns);
  TIFFGetField(file.get(), TIFFTAG_IMAGELENGTH, &rows);
  Raster raster{Matrix::sized(rows, columns, path), read_georeference(file.get(), path)};
  read_first_band(file.get(), raster.matrix, path);
  if (const auto missing = parse_number(trimmed(gdal_text(file.get(), TIFFTAG_GDAL_NODATA))))
    std::ranges::replace(raster.matrix.values, static_cast<float>(*missing), NAN);
  apply_scale(file.get(), raster.matrix);
  for (std::uint32_t kind = 0; TIFFReadDirectory(file.get()) == 1;) {
    if (TIFFGetField(file.get(), TIFFTAG_SUBFILETYPE, &kind) == 1 && (kind & FILETYPE_MASK) != 0)
      throw InputError("{}: marks its holes by a mask; gdalwarp -dstnodata can turn that into a value", path);
  }
  return raster;
}

GeoTiffWriter::GeoTiffWriter(const std::filesystem::path& path, int columns, int rows, Georeference georeference,
                             Pixel pixel)
    : file_(path), columns_(columns), pixel_floats_(pixel == Pixel::complex ? 2 : 1) {
  const std::size_t tiles = tiles_in(columns) * tiles_in(rows);
  const auto check = [&](bool done) {
    if (!done) throw Failure("{}: cannot be written: {}", path.string(), last_tiff_error());
  };
  TiffOutline outline{.blank_tile = std::vector<char>(tile_bytes())};
  auto file = outline.open(path, tiles * tile_bytes() > max_classic_tiff_bytes ? "w8" : "w");
  check(file != nullptr);
  const std::initializer_list<std::pair<int, int>> tags{
      {TIFFTAG_IMAGEWIDTH, columns},
      {TIFFTAG_IMAGELENGTH, rows},
      {TIFFTAG_TILEWIDTH, tile_side},
      {TIFFTAG_TILELENGTH, tile_side},
      {TIFFTAG_BITSPERSAMPLE, 32 * pixel_floats_},
      {TIFFTAG_SAMPLESPERPIXEL, 1},
      {TIFFTAG_SAMPLEFORMAT, pixel == Pixel::complex ? SAMPLEFORMAT_COMPLEXIEEEFP : SAMPLEFORMAT_IEEEFP},
      {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
      {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}};
  for (const auto& [tag, value] : tags) TIFFSetField(file.get(), tag, value);
  check(write_georeference(file.get(), georeference) && declare_nan_as_no_data(file.get()));
  // libtiff puts each tile at the end of the file.
  outline.size = first_tile_offset;
  for (std::uint32_t tile = 0; tile < tiles; ++tile)
    check(TIFFWriteRawTile(file.get(), tile, outline.blank_tile.data(), std::ssize(outline.blank_tile)) >= 0);
  check(outline.size == first_tile_offset + tiles * tile_bytes() && TIFFFlush(file.get()) == 1);
  file.reset();
  file_.extend_to(outline.size);
  for (const auto& [offset, bytes] : outline.writes) file_.write_over(offset, std::as_bytes(std::span(bytes)));
}

std::size_t GeoTiffWriter::tile_bytes() const { return sizeof(float) * pixel_floats_ * tile_side * tile_side; }

std::array<std::uint64_t, 2> GeoTiffWriter::bytes_of_rows(int row, int rows) const {
  const std::size_t band_bytes = tiles_in(columns_) * tile_bytes();
  return {first_tile_offset + row / tile_side * band_bytes, first_tile_offset + tiles_in(row + rows) * band_bytes};
}

void GeoTiffWriter::write(int column, int row, int columns, std::span<const float> tile_rows) {
  const std::size_t pixel_bytes = sizeof(float) * pixel_floats_;
  const std::size_t pitch = pixel_bytes * tile_side;
  const std::uint64_t start = bytes_of_rows(row, 1)[0] + column / tile_side * tile_bytes() + row % tile_side * pitch;
  const std::span bytes = std::as_bytes(tile_rows);
  if (column % tile_side == 0 && (columns == tile_side || column + columns == columns_))
    return file_.write_over(start, bytes);
  for (std::size_t at = column % tile_side * pixel_bytes; at < bytes.size(); at += pitch)
    file_.write_over(start + at, bytes.subspan(at, columns * pixel_bytes));
}

}  // namespace wakeline
