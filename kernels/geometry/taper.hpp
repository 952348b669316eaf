#pragma once

#include <array>

#include "common/compute/complex.hpp"

namespace wakeline::geometry {

/// A window that is a sum of cosines. Its mean is 1, so a tone or a point target keeps its height.
struct Taper {
  std::array<float, 3> terms{};

  static constexpr Taper hann() { return {{1}}; }
  static constexpr Taper hamming() { return {{0.46F / 0.54F}}; }
  /// Taylor's window, with four level side lobes at −35 dB.
  static constexpr Taper taylor() { return {{0.683795F, -0.029993F, 0.007458F}}; }
  /// Under the four-term Blackman-Harris window a tone takes 8 bins, and is 92 dB down outside them (Harris, 1978).
  static constexpr Taper blackman_harris() { return {{0.48829F / 0.35875F, 0.14128F / 0.35875F, 0.01168F / 0.35875F}}; }

  WAKELINE_HOST_DEVICE bool is_flat() const { return terms[0] == 0; }

  /// Returns the weight at `position`, which runs from −1 at one end to 1 at the other. Beyond the ends it stays level.
  WAKELINE_HOST_DEVICE float operator()(float position) const {
    const float size = position < 0 ? -position : position;
    return at_cosine(phasor(static_cast<std::uint32_t>(static_cast<int>((size < 1 ? size : 1) * 0x1p30F)) * 2).re);
  }

  /// Returns the weight at a fraction of the way from one end to the other, which is given in units of 2⁻³².
  WAKELINE_HOST_DEVICE float at_fraction(std::uint32_t fraction) const { return at_cosine(-phasor(fraction).re); }

  /// `c` is the first of the cosines, which is 1 in the middle.
  WAKELINE_HOST_DEVICE float at_cosine(float c) const {
    return 1 + terms[0] * c + terms[1] * (2 * c * c - 1) + terms[2] * c * (4 * c * c - 3);
  }
};

}  // namespace wakeline::geometry
