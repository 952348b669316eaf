#include "services/files/geotiff.hpp"

#include <spdlog/spdlog.h>
#include <tiffio.h>

#include <cstring>
#include <pugixml.hpp>

#include "common/text/words.hpp"
#include "services/files/output_file.hpp"

namespace wakeline {
namespace {

// The tags and keys of OGC GeoTIFF 1.1.
enum GeoTag : std::uint16_t {
  scale_tag = 33550,
  tie_tag = 33922,
  matrix_tag = 34264,
  keys_tag = 34735,
  numbers_tag = 34736,
  metadata_tag = 42112,
  no_data_tag = 42113
};
enum GeoKey : std::uint16_t {
  model_key = 1024,
  raster_key = 1025,
  geographic_key = 2048,
  projected_key = 3072,
  projection_key = 3074,
  method_key = 3075,
  unit_key = 3076,
  longitude_key = 3088,
  latitude_key = 3089,
  vertical_key = 4096,
  vertical_unit_key = 4099,
};
constexpr std::uint16_t own_definition = 32767;
constexpr int metre = 9001;

std::string& tiff_complaint() {
  static std::string complaint;
  return complaint;
}

std::unique_ptr<TIFF, decltype(&TIFFClose)> open_tiff(const std::string& path, const char* mode) {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char*, const char* form, va_list values) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), form, values);
    tiff_complaint() = printable(text.data());
  });
  return {TIFFOpen(path.c_str(), mode), &TIFFClose};
}

/// libtiff does not know these tags, and gives each as a count and its values.
template <class T>
std::span<const T> geo_tag(TIFF* file, GeoTag tag, TIFFDataType type) {
  std::uint32_t count = 0;
  const T* values = nullptr;
  const TIFFField* const field = TIFFFindField(file, tag, type);
  if (field == nullptr || TIFFFieldSetGetCountSize(field) != sizeof count ||
      TIFFGetField(file, tag, &count, &values) != 1)
    return {};
  return {values, count};
}

void check_vertical(int epsg, int unit, const std::string& path) {
  constexpr std::array on_ellipsoid{0, 4979, 5030};
  constexpr std::array on_geoid{3855, 5703, 5773};
  const bool is_on_geoid = std::ranges::count(on_geoid, epsg) > 0;
  if ((unit != 0 && unit != metre) || (!is_on_geoid && std::ranges::count(on_ellipsoid, epsg) == 0))
    throw InputError(
        "{}: its heights must be metres above WGS-84 or a geoid, and are in EPSG:{}; gdalwarp can convert them", path,
        epsg);
  if (is_on_geoid) spdlog::warn("{} has heights above a geoid; `height` should be the geoid's height there", path);
}

std::optional<Georeference> read_place(TIFF* file, const std::string& path) {
  const auto keys = geo_tag<std::uint16_t>(file, keys_tag, TIFF_SHORT);
  const auto key = [&](GeoKey wanted) -> int {
    for (std::size_t i = 4; i + 3 < keys.size(); i += 4) {
      if (keys[i] == wanted && keys[i + 1] == 0) return keys[i + 3];
    }
    return 0;
  };
  const auto scale = geo_tag<double>(file, scale_tag, TIFF_DOUBLE);
  const auto tie = geo_tag<double>(file, tie_tag, TIFF_DOUBLE);
  const auto matrix = geo_tag<double>(file, matrix_tag, TIFF_DOUBLE);
  if (tie.empty() && matrix.empty()) return std::nullopt;
  Georeference place{};
  if (scale.size() >= 2 && tie.size() == 6)
    place = {tie[3] - tie[0] * scale[0], tie[4] + tie[1] * scale[1], scale[0], scale[1]};
  if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) place = {matrix[3], matrix[7], matrix[0], -matrix[5]};
  if (!std::isnormal(place.x_step * place.y_step))
    throw InputError("{}: is rotated or placed by control points; gdalwarp can straighten it", path);
  constexpr int pixel_is_point = 2;
  if (key(raster_key) != pixel_is_point) {
    place.left += place.x_step / 2;
    place.top -= place.y_step / 2;
  }
  place.epsg = key(projected_key) != 0 ? key(projected_key) : key(geographic_key);
  check_vertical(key(vertical_key), key(vertical_unit_key), path);
  return place;
}

void apply_scale(TIFF* file, Matrix& matrix) {
  const auto tag = geo_tag<char>(file, metadata_tag, TIFF_ASCII);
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
        throw InputError("{}: is damaged or cut off: {}", path, tiff_complaint());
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

void write_place(TIFF* file, Georeference place) {
  static std::array<char, 8> name{"GeoTIFF"};
  std::vector<TIFFFieldInfo> fields;
  for (const GeoTag tag : {scale_tag, tie_tag, keys_tag, numbers_tag})
    fields.push_back({tag, TIFF_VARIABLE2, TIFF_VARIABLE2, tag == keys_tag ? TIFF_SHORT : TIFF_DOUBLE, FIELD_CUSTOM, 1,
                      1, name.data()});
  TIFFMergeFieldInfo(file, fields.data(), fields.size());
  const auto set = [&](GeoTag tag, const auto& values) {
    TIFFSetField(file, tag, static_cast<std::uint32_t>(values.size()), values.data());
  };

  std::vector<std::uint16_t> keys{1, 1, 0, 0};
  const auto add = [&](GeoKey key, int value, std::uint16_t location = 0) {
    keys.insert(keys.end(), {key, location, 1, static_cast<std::uint16_t>(value)});
    ++keys[3];
  };
  constexpr int orthographic = 21;
  const bool in_degrees = place.epsg == latitude_longitude_epsg;
  if (place.epsg != 0 || place.origin) add(model_key, in_degrees ? 2 : 1);
  add(raster_key, 1);
  double shrink = 1;
  if (place.epsg != 0) {
    add(in_degrees ? geographic_key : projected_key, place.epsg);
  } else if (place.origin) {
    add(geographic_key, latitude_longitude_epsg);
    add(projected_key, own_definition);
    add(projection_key, own_definition);
    add(method_key, orthographic);
    add(unit_key, metre);
    add(longitude_key, 0, numbers_tag);
    add(latitude_key, 1, numbers_tag);
    set(numbers_tag, std::array{place.origin->longitude_deg, place.origin->latitude_deg});
    // The projection is of the ellipsoid, on which lengths are shorter than at the origin's height.
    shrink = motion::equator_radius_m / (motion::equator_radius_m + place.origin->height_m);
  } else {
    add(unit_key, metre);
  }
  set(keys_tag, keys);
  set(scale_tag, std::array{place.x_step * shrink, place.y_step * shrink, 0.0});
  set(tie_tag, std::array{0.0, 0.0, 0.0, (place.left - place.x_step / 2) * shrink,
                          (place.top + place.y_step / 2) * shrink, 0.0});
}

}  // namespace

Raster read_geotiff(const std::string& path) {
  const auto file = open_tiff(path, "r");
  if (!file) throw InputError("{}: cannot be read as a TIFF file: {}", path, tiff_complaint());
  std::uint32_t columns = 0;
  std::uint32_t rows = 0;
  TIFFGetField(file.get(), TIFFTAG_IMAGEWIDTH, &columns);
  TIFFGetField(file.get(), TIFFTAG_IMAGELENGTH, &rows);
  Raster raster{Matrix::sized(rows, columns, path), read_place(file.get(), path)};
  read_first_band(file.get(), raster.matrix, path);
  const auto text = geo_tag<char>(file.get(), no_data_tag, TIFF_ASCII);
  if (const auto missing = parse_number(trimmed({text.data(), text.size()}, {" \0", 2})))
    std::ranges::replace(raster.matrix.values, static_cast<float>(*missing), NAN);
  apply_scale(file.get(), raster.matrix);
  for (std::uint32_t kind = 0; TIFFReadDirectory(file.get()) == 1;) {
    if (TIFFGetField(file.get(), TIFFTAG_SUBFILETYPE, &kind) == 1 && (kind & FILETYPE_MASK) != 0)
      throw InputError("{}: marks its holes by a mask; gdalwarp -dstnodata can turn that into a value", path);
  }
  return raster;
}

void write_geotiff(const std::filesystem::path& path, int columns, int rows, Georeference place,
                   const std::function<void(int, std::span<float>)>& fill_row) {
  constexpr int side = 256;
  const std::size_t pitch = std::size_t{side} * ((columns + side - 1) / side);
  OutputFile output(path);
  const auto check = [&](bool done) {
    if (!done) throw Failure("{}: cannot be written: {}", path.string(), tiff_complaint());
  };
  const auto file = open_tiff(output.partial_path(), pitch * (rows + side) > 1'000'000'000 ? "w8" : "w");
  check(file != nullptr);
  const std::initializer_list<std::pair<int, int>> tags{{TIFFTAG_IMAGEWIDTH, columns},
                                                        {TIFFTAG_IMAGELENGTH, rows},
                                                        {TIFFTAG_TILEWIDTH, side},
                                                        {TIFFTAG_TILELENGTH, side},
                                                        {TIFFTAG_BITSPERSAMPLE, 32},
                                                        {TIFFTAG_SAMPLESPERPIXEL, 1},
                                                        {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                                                        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}};
  for (const auto& [tag, value] : tags) TIFFSetField(file.get(), tag, value);
  write_place(file.get(), place);

  std::vector<float> band(pitch * side);
  std::vector<float> tile(std::size_t{side} * side);
  std::uint32_t number = 0;
  for (int top = 0; top < rows; top += side) {
    for (int row = top; row < std::min(rows, top + side); ++row)
      fill_row(row, std::span(band).subspan((row - top) * pitch, columns));
    for (std::size_t left = 0; left < pitch; left += side) {
      for (std::size_t row = 0; row < side; ++row) std::copy_n(&band[row * pitch + left], side, &tile[row * side]);
      check(TIFFWriteRawTile(file.get(), number++, tile.data(), static_cast<tmsize_t>(tile.size() * sizeof(float))) >=
            0);
    }
  }
  check(TIFFFlush(file.get()) == 1);
  output.commit();
}

}  // namespace wakeline
