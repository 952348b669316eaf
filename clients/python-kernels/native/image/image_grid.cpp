#include "clients/python-kernels/native/image/image_grid.hpp"

#include <algorithm>
#include <span>

#include "kernels/imaging/backprojection.hpp"

namespace wakeline::python {

geometry::Vec3 ImageGrid::middle() const {
  return {x.at((x.count - 1) / 2.0), y.at((y.count - 1) / 2.0), heights_m[heights_m.size() / 2]};
}

std::vector<imaging::Patch> ImageGrid::strips(int multiple) const {
  // The imager's memory is budgeted for patches of this size.
  constexpr int max_pixels = 4096 * 4096;
  const int rows = std::max(1, max_pixels / x.count / multiple) * multiple;
  std::vector<imaging::Patch> patches;
  for (int row = 0; row < y.count; row += rows) patches.push_back({0, row, x.count, std::min(rows, y.count - row)});
  return patches;
}

imaging::Surface ImageGrid::surface(const imaging::Patch& patch) const {
  using imaging::tile_side;
  imaging::Surface surface;
  if (heights_m.size() > 1) {
    const std::span own = std::span(heights_m).subspan(std::size_t{1} * patch.row * x.count, patch.pixels());
    surface.heights_m.assign(own.begin(), own.end());
  }
  for (int row = 0; row < patch.rows; row += tile_side) {
    for (int column = 0; column < patch.columns; column += tile_side) {
      const std::size_t corner = std::size_t{1} * row * x.count + column;
      double low_m = heights_m.size() > 1 ? surface.heights_m[corner] : heights_m[0];
      double high_m = low_m;
      for (int line = row; heights_m.size() > 1 && line < std::min(patch.rows, row + tile_side); ++line) {
        const auto [low, high] = std::ranges::minmax(std::span(
            &surface.heights_m[std::size_t{1} * line * x.count + column], std::min(tile_side, x.count - column)));
        low_m = std::min<double>(low_m, low);
        high_m = std::max<double>(high_m, high);
      }
      // A pixel's rise is exact in a float only if the tile's height is a float too.
      const double height_m = low_m < high_m ? static_cast<float>((low_m + high_m) / 2) : low_m;
      const double reach = imaging::Tile::reach;
      surface.tiles.push_back({{x.at(column + reach), y.at(patch.row + row + reach), height_m},
                               {x.step_m, 0, 0},
                               {0, y.step_m, 0},
                               {0, 0, 1},
                               height_m,
                               std::max(high_m - height_m, height_m - low_m)});
    }
  }
  surface.footprint = imaging::Footprint::of(surface.tiles, imaging::tiles_in(patch.columns));
  return surface;
}

}  // namespace wakeline::python
