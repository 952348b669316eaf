#include "services/image/passes.hpp"

namespace wakeline::image {
namespace {

struct PassSizes {
  /// A GPU compresses a pulse in the time of about 25 pixels for each range bin, so this many add an eighth.
  std::size_t pixels_per_bin = 192;
  /// A smaller image is written in a few hundredths of a second.
  std::size_t min_pixels = 1 << 22;
  /// A factorised pixel takes about a quarter of the time, so a pass needs so many times more.
  std::size_t factorised_factor = 4;
  /// Several patches for each part even out the parts' work.
  int patches_per_part = 8;
  /// A wider image has several patches side by side in a band.
  int max_band_columns = 8192;
  /// The pixels of the largest square patch.
  std::size_t max_band_pixels = 1 << 24;
};
constexpr PassSizes pass_sizes;

/// Wide patches are long runs of bytes in the files.
std::vector<Patch> cut_bands(const v1::Grid& grid, std::size_t pass_pixels) {
  constexpr std::size_t multiple = imaging::max_block_side;
  const auto columns = static_cast<int>(grid.x().count());
  const auto rows = static_cast<int>(grid.y().count());
  const int width = std::min(columns, pass_sizes.max_band_columns);
  const auto height = static_cast<int>(
      std::max(multiple, std::min(pass_pixels / columns, pass_sizes.max_band_pixels / width) / multiple * multiple));
  std::vector<Patch> bands;
  for (int row = 0; row < rows; row += height) {
    for (int column = 0; column < columns; column += width)
      bands.push_back({column, row, std::min(width, columns - column), std::min(height, rows - row)});
  }
  return bands;
}

/// The parts take the diagonals by turns, so that each has about as much of what a bunch's pulses see.
std::vector<Patch> own_squares(const ImageSettings& settings, const v1::Grid& grid, std::size_t max_pixels) {
  std::vector<Patch> all = cut_patches(grid, settings.parts == 1 ? 1 : pass_sizes.patches_per_part * settings.parts,
                                       max_pixels, settings.imager().patch_multiple());
  std::erase_if(all, [&, first = all[0]](const Patch& patch) {
    return (patch.column / first.columns + patch.row / first.rows) % settings.parts != settings.part;
  });
  return all;
}

}  // namespace

std::size_t overlapped_pass_pixels(const ImageSettings& settings, const imaging::Signal& signal) {
  return std::max(pass_sizes.min_pixels,
                  pass_sizes.pixels_per_bin * imaging::RangeAxis(signal, settings.upsample).fine) *
         (settings.imager().may_factorise() ? pass_sizes.factorised_factor : 1);
}

Passes plan_passes(const ImageSettings& settings, const Ground& ground, std::size_t memory_bytes,
                   std::size_t overlapped_pixels) {
  const v1::Grid& grid = ground.layout().grid();
  std::size_t max_pixels = memory_bytes / ground.pixel_bytes();
  Passes passes;
  passes.overlap = overlapped_pixels > 0 && max_pixels / 2 >= pass_sizes.min_pixels &&
                   ground.pixels() / settings.parts > std::min(overlapped_pixels, max_pixels);
  if (passes.overlap) max_pixels = std::min(overlapped_pixels, max_pixels / 2);
  std::size_t pixels = 0;
  for (const Patch& patch :
       passes.overlap&& settings.parts == 1 ? cut_bands(grid, max_pixels) : own_squares(settings, grid, max_pixels)) {
    pixels += patch.pixels();
    if (pixels > max_pixels && !passes.patches.back().empty()) {
      passes.patches.emplace_back();
      pixels = patch.pixels();
    }
    passes.patches.back().push_back(patch);
  }
  return passes;
}

}  // namespace wakeline::image
