#include "kernels/imaging/segment.hpp"

#include <cmath>

namespace wakeline::imaging {
namespace {

/// At a radian a segment, these are the mean squares of what a parabola misses of the quintic, and that of the tone.
constexpr double parabola_power = 1.0 / 100'800;
constexpr double quintic_power = 1e-5;

WAKELINE_VECTORISED void cut_run(const Complex* __restrict bins, int count, Segment* __restrict segments) {
  for (int i = 0; i < count; ++i) {
    const Segment segment = Segment::through(bins + i);
    segments[i].middle.re = segment.middle.re;
    segments[i].middle.im = segment.middle.im;
    segments[i].rise.re = segment.rise.re;
    segments[i].rise.im = segment.rise.im;
  }
}

}  // namespace

void cut_segments(const Complex* bins, int count, Segment* segments) { cut_run(bins, count, segments); }

double segment_error_power(double radians) {
  const double sixth = std::pow(radians, 6);
  return sixth * (parabola_power + sixth * quintic_power);
}

double segment_radians_for(double error_power) {
  const double root = std::sqrt(parabola_power * parabola_power + 4 * quintic_power * error_power);
  return std::pow(2 * error_power / (parabola_power + root), 1.0 / 6);
}

}  // namespace wakeline::imaging
