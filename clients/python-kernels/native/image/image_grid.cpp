#include "clients/python-kernels/native/image/image_grid.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/geometry/constants.hpp"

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
  const imaging::GridPoint point = [this](double column, double row, double height_m) {
    return geometry::Vec3{x.at(column), y.at(row), height_m};
  };
  return imaging::Surface::of(patch, heights_m.size() > 1, [&](const imaging::Patch& own, float* own_heights_m) {
    if (own_heights_m == nullptr) return imaging::fit_tile(point, own, {heights_m[0], heights_m[0]}, false);
    std::array span_m{geometry::unlimited, -geometry::unlimited};
    for (std::size_t row = 0; std::cmp_less(row, own.rows); ++row) {
      const std::span line(own_heights_m + row * patch.columns, own.columns);
      std::copy_n(&heights_m[(own.row + row) * x.count + own.column], own.columns, line.begin());
      const auto [low_m, high_m] = std::ranges::minmax(line);
      span_m = {std::min<double>(span_m[0], low_m), std::max<double>(span_m[1], high_m)};
    }
    return imaging::fit_tile(point, own, span_m, false);
  });
}

}  // namespace wakeline::python
