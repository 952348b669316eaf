#include "kernels/imaging/thinning.hpp"

#include <cmath>

namespace wakeline::imaging {

void thin(const Thinning& thinning, Stream& stream) { stream.run(thinning.step()); }

WAKELINE_VECTORISED void magnitudes(std::span<const Complex> pixels, float* sizes) {
  for (const Complex& pixel : pixels) *sizes++ = static_cast<float>(std::sqrt(norm(widen(pixel))));
}

}  // namespace wakeline::imaging
