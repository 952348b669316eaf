#include "kernels/imaging/autofocus/paired_echoes.hpp"

#include <algorithm>
#include <cmath>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"

namespace wakeline::imaging {
namespace {

struct PairedEchoCuts {
  /// A line of the estimate's spectrum is noise unless it has this many times the median power.
  float min_line_power = 10;
  /// The amplitude grows with 1 − cos(phase) at a rate of 1 for reflectors, and of 0 for an error of the path.
  double min_rate = 0.4;
  /// The rate must also stand so many deviations above 0.
  double min_deviations = 2.5;
};
constexpr PairedEchoCuts paired_cuts;

/// The estimate has the rows' noise, which would hide how their amplitude follows it.
std::vector<double> denoised(const std::vector<double>& radians) {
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
  for (Complex& line : spectrum.span())
    line = norm(line) > paired_cuts.min_line_power * *median ? conj(line) : Complex{};
  transform(spectrum.data(), values.data());
  std::vector<double> smooth(size);
  std::ranges::transform(values.span(), smooth.begin(),
                         [&](const Complex& value) { return value.re / static_cast<double>(size); });
  return smooth;
}

}  // namespace

bool is_made_by_reflectors(const Rows& rows, const std::vector<double>& error_rad) {
  // These are the sums of one regression over all rows, in which each counts by how much of it is a point.
  double covariance = 0;
  double variance = 0;
  double noise = 0;
  for (const std::vector<Complex>& row : rows) {
    const std::span<const Complex> lit = lit_part(row);
    if (lit.size() < 2) continue;
    const auto count = static_cast<double>(lit.size());
    std::vector<double> rises = denoised(detrended(std::span(error_rad).subspan(lit.data() - row.data(), lit.size())));
    for (double& rise : rises) rise = 1 - std::cos(rise);
    rises = detrended(rises);
    double amplitude = 0;
    double power = 0;
    DoubleComplex mean{};
    double own_covariance = 0;
    double own_variance = 0;
    for (std::size_t i = 0; i < lit.size(); ++i) {
      const double own = std::sqrt(double{norm(lit[i])});
      amplitude += own / count;
      power += own * own / count;
      mean = mean + widen(lit[i]) * (1 / count);
      own_covariance += own * rises[i];
      own_variance += rises[i] * rises[i];
    }
    const double weight = amplitude * std::pow(norm(mean) / power, 2);
    covariance += weight * own_covariance;
    variance += weight * amplitude * own_variance;
    noise += weight * weight * own_variance * std::max(0.0, power - amplitude * amplitude);
  }
  return covariance > std::max(paired_cuts.min_rate * variance, paired_cuts.min_deviations * std::sqrt(noise));
}

}  // namespace wakeline::imaging
