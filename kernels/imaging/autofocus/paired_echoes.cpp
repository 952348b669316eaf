#include "kernels/imaging/autofocus/paired_echoes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"

namespace wakeline::imaging {
namespace {

struct PairedEchoCuts {
  /// A line of the estimate's spectrum is noise unless it has this many times the median power.
  float min_line_power = 10;
  /// The amplitude follows the phase at a rate of 1 for reflectors, and of 0 for an error of the path. It grows with
  /// 1 − cos(phase) between two neighbours in quadrature, and else with the phase or its Hilbert transform.
  double min_rate = 0.4;
  /// The rate must also stand so many deviations above 0.
  double min_deviations = 2.5;
};
constexpr PairedEchoCuts paired_cuts;

/// The estimate has the rows' noise, which would hide how their amplitude follows it. Returns the rest, and its
/// Hilbert transform.
std::array<std::vector<double>, 2> denoised(const std::vector<double>& radians) {
  const std::size_t size = radians.size();
  const Buffer<Complex> values(Memory::host, size);
  const Buffer<Complex> spectrum(Memory::host, size);
  std::ranges::transform(radians, values.data(), [](double value) { return Complex{static_cast<float>(value), 0}; });
  const HostFft transform(static_cast<int>(size));
  transform(values.data(), spectrum.data());
  std::vector<float> powers(size);
  std::ranges::transform(spectrum.span(), powers.begin(), [](const Complex& line) { return norm(line); });
  const auto median = powers.begin() + std::ssize(powers) / 2;
  std::ranges::nth_element(powers, median);
  // The positive frequencies alone make the analytic signal.
  for (std::size_t i = 0; i < size; ++i) {
    Complex& line = spectrum.data()[i];
    const float gain = i == 0 || 2 * i == size ? 1.F : (2 * i < size ? 2.F : 0.F);
    line = norm(line) > paired_cuts.min_line_power * *median ? conj(line) * gain : Complex{};
  }
  transform(spectrum.data(), values.data());
  std::array<std::vector<double>, 2> parts;
  for (const Complex& value : values.span()) {
    parts[0].push_back(value.re / static_cast<double>(size));
    parts[1].push_back(value.im / static_cast<double>(size));
  }
  return parts;
}

/// Takes out the parabola too, since an antenna's pattern gives the amplitude one, and many errors are one.
std::vector<double> unbent(const std::vector<double>& values) {
  std::vector<double> bend(values.size());
  for (std::size_t i = 0; i < bend.size(); ++i) bend[i] = static_cast<double>(i * i);
  bend = detrended(bend);
  std::vector<double> rest = detrended(values);
  const double part = std::inner_product(bend.begin(), bend.end(), rest.begin(), 0.0) /
                      std::inner_product(bend.begin(), bend.end(), bend.begin(), 1e-300);
  for (std::size_t i = 0; i < rest.size(); ++i) rest[i] -= part * bend[i];
  return rest;
}

/// The sums of a regression of amplitudes on a shape, in which a row counts by how much of it is a point.
struct Regression {
  double covariance = 0;
  double variance = 0;
  double noise = 0;

  Regression() = default;

  Regression(std::span<const Complex> lit, const std::vector<double>& shape) {
    const auto count = static_cast<double>(lit.size());
    double amplitude = 0;
    double power = 0;
    DoubleComplex mean{};
    for (std::size_t i = 0; i < lit.size(); ++i) {
      const double own = std::sqrt(double{norm(lit[i])});
      amplitude += own / count;
      power += own * own / count;
      mean = mean + widen(lit[i]) * (1 / count);
      covariance += own * shape[i];
      variance += shape[i] * shape[i];
    }
    const double weight = amplitude * std::pow(norm(mean) / power, 2);
    noise = weight * weight * variance * std::max(0.0, power - amplitude * amplitude);
    covariance *= weight;
    variance *= weight * amplitude;
  }

  bool is_followed() const {
    return covariance > std::max(paired_cuts.min_rate * variance, paired_cuts.min_deviations * std::sqrt(noise));
  }
};

}  // namespace

bool is_made_by_reflectors(const Rows& rows, const std::vector<double>& error_rad) {
  Regression first_order;
  Regression second_order;
  for (const std::vector<Complex>& row : rows) {
    const std::span<const Complex> lit = lit_part(row);
    if (lit.size() < 2) continue;
    const auto [phase, quadrature] =
        denoised(detrended(std::span(error_rad).subspan(lit.data() - row.data(), lit.size())));
    std::vector<double> rises(phase.size());
    std::ranges::transform(phase, rises.begin(), [](double radians) { return 1 - std::cos(radians); });
    const Regression second(lit, detrended(rises));
    second_order.covariance += second.covariance;
    second_order.variance += second.variance;
    second_order.noise += second.noise;
    // Each row's amplitude has its own lag behind the phase. Sizes are summed, so the rows' noise does not average out.
    const Regression first(lit, detrended(phase));
    first_order.covariance +=
        std::hypot(Regression(lit, unbent(phase)).covariance, Regression(lit, unbent(quadrature)).covariance);
    first_order.variance += first.variance;
    first_order.noise = std::pow(std::sqrt(first_order.noise) + std::sqrt(first.noise), 2);
  }
  return first_order.is_followed() || second_order.is_followed();
}

}  // namespace wakeline::imaging
