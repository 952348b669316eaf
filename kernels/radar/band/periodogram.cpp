#include "kernels/radar/band/periodogram.hpp"

#include "kernels/geometry/taper.hpp"

namespace wakeline::radar {

Periodogram::Periodogram(int bins)
    : fft_(bins), tapered_(Memory::host, bins), spectrum_(Memory::host, bins), powers_(bins), mirror_products_(bins) {
  for (int n = 0; n < bins; ++n) {
    window_.push_back(geometry::Taper::blackman_harris().at_fraction((std::uint64_t{1} << 32) * n / bins));
    window_energy_ += window_.back() * window_.back();
  }
}

void Periodogram::add(std::span<const Complex> segment) {
  const std::size_t bins = powers_.size();
  for (std::size_t n = 0; n < bins; ++n) tapered_.data()[n] = segment[n] * window_[n];
  ++segments_;
  fft_(tapered_.data(), spectrum_.data());
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const DoubleComplex value = widen(spectrum_.data()[bin]);
    powers_[bin] += norm(value);
    mirror_products_[bin] =
        multiply_add(value, widen(spectrum_.data()[bin == 0 ? 0 : bins - bin]), mirror_products_[bin]);
  }
}

std::vector<double> Periodogram::powers() const {
  // A working receiver's image is at least this many times weaker than its signal.
  constexpr double min_image_rejection = 20;
  std::vector<double> powers = powers_;
  for (std::size_t bin = 1; bin < powers.size(); ++bin) {
    const double mirrored = powers_[powers.size() - bin];
    if (mirrored > min_image_rejection * powers[bin]) powers[bin] -= norm(mirror_products_[bin]) / mirrored;
  }
  for (double& power : powers) power /= window_energy_ * segments_ * static_cast<double>(powers.size());
  return powers;
}

}  // namespace wakeline::radar
