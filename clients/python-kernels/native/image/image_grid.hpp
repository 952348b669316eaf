#pragma once

#include <vector>

#include "kernels/imaging/surface.hpp"

namespace wakeline::python {

struct GridAxis {
  double first_m;
  double step_m;
  int count;

  double at(double index) const { return first_m + index * step_m; }
};

/// Where the pixels of an image lie, in the coordinates of its pulses.
struct ImageGrid {
  GridAxis x;
  GridAxis y;
  std::vector<double> heights_m;  ///< It has one height for all pixels, or one for each, row by row.

  geometry::Vec3 middle() const;

  /// Cuts the image into patches of whole rows, which start at multiples of `multiple`.
  std::vector<imaging::Patch> strips(int multiple) const;

  imaging::Surface surface(const imaging::Patch& patch) const;
};

}  // namespace wakeline::python
