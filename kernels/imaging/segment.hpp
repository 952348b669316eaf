#pragma once

#include <cstdint>

#include "common/compute/complex.hpp"

namespace wakeline::imaging {

/// The parabola that stands for an echo between two neighbouring range bins. It takes one load of 16 bytes, since its
/// bend needs few digits, and lies in the lowest bits of its rise.
struct alignas(16) Segment {
  /// The bend keeps 5 bits of its mantissa, and the rise 9. At 8 bins a sample, that is 90 dB under the signal.
  static constexpr int rise_bits = 18;

  /// `through` takes so many bins on either side.
  static constexpr int reach = 3;

  Complex middle;
  Complex rise;

  /// Makes the parabola with this mean, and with these terms in `along` and in its square.
  WAKELINE_HOST_DEVICE static Segment of(Complex mean, Complex rise, Complex bend) {
    Segment segment{mean, {pack(rise.re, bend.re), pack(rise.im, bend.im)}};
    segment.middle = mean - segment.bend() * (1.F / 12);
    return segment;
  }

  /// Makes the parabola that is nearest to the quintic through six bins, between the middle two.
  WAKELINE_HOST_DEVICE static Segment through(const Complex* bins) {
    const Complex inner = bins[3] + bins[2];
    const Complex next = bins[4] + bins[1] - inner;
    const Complex outer = bins[5] + bins[0] - inner;
    return of(
        inner * 0.5F + next * (-31.F / 480) + outer * (11.F / 1440),
        (bins[3] - bins[2]) * (299.F / 280) + (bins[4] - bins[1]) * (-43.F / 1680) + (bins[5] - bins[0]) * (1.F / 560),
        next * (11.F / 28) + outer * (-1.F / 21));
  }

  WAKELINE_HOST_DEVICE Complex bend() const { return {unpack(rise.re), unpack(rise.im)}; }

  /// Interpolates at `along`, which runs from −½ to ½.
  WAKELINE_HOST_DEVICE Complex at(float along) const { return middle + (rise + bend() * along) * along; }

 private:
  WAKELINE_HOST_DEVICE static float unpack(float rise) {
    return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, rise) << rise_bits);
  }

  /// Returns the float that is nearest to `rise`, of those that end in the bend's bits.
  WAKELINE_HOST_DEVICE static float pack(float rise, float bend) {
    constexpr std::uint32_t sign = 1U << 31;
    constexpr std::uint32_t unit = 1U << (32 - rise_bits);
    const std::uint32_t low = (__builtin_bit_cast(std::uint32_t, bend) + (1U << (rise_bits - 1))) >> rise_bits;
    const auto bits = __builtin_bit_cast(std::uint32_t, rise);
    const std::uint32_t raised = (bits & ~sign) + unit / 2;
    const std::uint32_t high = (raised > low ? raised - low : 0) & ~(unit - 1);
    return __builtin_bit_cast(float, (bits & sign) | high | low);
  }
};

/// Makes `count` consecutive segments on the calling thread, from five more bins than that.
void cut_segments(const Complex* bins, int count, Segment* segments);

/// Returns the error power that segments leave in a tone whose phase advances so far in each, over the tone's power.
double segment_error_power(double radians);

/// Returns the advance at which that error has this power.
double segment_radians_for(double error_power);

}  // namespace wakeline::imaging
