#pragma once

#include <memory>

#include "common/compute/buffer.hpp"
#include "kernels/geometry/taper.hpp"

namespace wakeline::radar {

enum class WindowKind : std::uint8_t { none, hann };

/// The weights of an interval's samples, in a back end's memory. Copies share them.
class WindowTable {
 public:
  WindowTable(Backend backend, WindowKind kind, int samples);

  /// The pointer is null for WindowKind::none, whose weights are all 1.
  const float* weights() const { return weights_->data(); }

 private:
  std::shared_ptr<const Buffer<float>> weights_;
};

/// Fills a table with Hann's window. It is periodic, which the interpolation between lines
/// needs.
struct HannStep {
  std::uint64_t phase_step;  ///< The phase from one sample to the next, in 2⁻⁶⁴ cycles.
  float* window;

  WAKELINE_HOST_DEVICE void operator()(int n) const {
    window[n] = 0.5F * geometry::Taper::hann().at_fraction(static_cast<std::uint32_t>(phase_step * n >> 32));
  }
};

}  // namespace wakeline::radar
