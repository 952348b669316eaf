#pragma once

#include <span>

#include "common/compute/complex.hpp"
#include "common/compute/each.hpp"

namespace wakeline::imaging {

/// The mean power of each square of `stride` pixels a side, for a picture.
struct Thinning {
  const Complex* pixels;
  int columns;
  int rows;
  int stride;
  float* powers;

  constexpr int thin_columns() const { return (columns + stride - 1) / stride; }
  constexpr int thin_rows() const { return (rows + stride - 1) / stride; }
  Each<Thinning> step() const { return {*this, thin_columns() * thin_rows()}; }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int left = index % thin_columns() * stride;
    const int bottom = index / thin_columns() * stride;
    const int width = columns - left < stride ? columns - left : stride;
    const int height = rows - bottom < stride ? rows - bottom : stride;
    float sum = 0;
    for (int row = bottom; row < bottom + height; ++row) {
      for (int column = left; column < left + width; ++column)
        sum += norm(pixels[std::size_t{1} * row * columns + column]);
    }
    powers[index] = sum / static_cast<float>(width * height);
  }
};

void thin(const Thinning& thinning, Stream& stream);

/// On the calling thread.
void magnitudes(std::span<const Complex> pixels, float* sizes);

}  // namespace wakeline::imaging
