#include "kernels/radar/alignment/reference_echo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <valarray>

namespace wakeline::radar {
namespace {

struct ReferenceEchoCuts {
  /// The envelope is read at so many samples, which gives its bend to 0.1% at 20 dB over the noise.
  static constexpr std::size_t envelope_points = 4096;
  /// The envelope of noise or OFDM scatters by 0.64 nepers, and that of FM with an echo of −5 dB by 0.42.
  static constexpr double max_fm_scatter_nepers = 0.52;
  /// This fraction of the spectrum at each edge belongs to the filters' slopes.
  static constexpr double edge_fraction = 0.1;
  /// In simulations of one echo, each neper of the gain's terms of degree 1 to 4 comes with this group delay, over the
  /// root mean square bandwidth in radians a sample.
  static constexpr std::array delay_per_neper{0.7, 1.8, 0.5, 0.5};
  /// A term counts by what it has beyond this many times the variance that noise gives it.
  static constexpr double noise_margin = 4;
  /// An echo of −5 dB moves a peak by about this many resolutions. A greater bend is the broadcast's own.
  static constexpr double max_sigma_resolutions = 0.35;
};

/// The reference's gain in nepers, at frequencies in radians a sample.
struct GainPoints {
  std::valarray<double> frequencies;
  std::valarray<double> nepers;

  explicit GainPoints(std::size_t count) : frequencies(count), nepers(count) {}
};

double mean_value(const std::valarray<double>& values) { return values.sum() / static_cast<double>(values.size()); }
double rms_value(const std::valarray<double>& values) { return std::sqrt(mean_value(values * values)); }

/// FM has one frequency at a time, so its envelope is the gain at that frequency.
GainPoints envelope_gains(std::span<const Complex> reference, double resolution) {
  const auto step = static_cast<std::size_t>(std::max(1.0, resolution / 2));
  const auto turn = [&](std::size_t from) {
    const Complex product = reference[from + step] * conj(reference[from]);
    return std::atan2(product.im, product.re);
  };
  GainPoints points(ReferenceEchoCuts::envelope_points);
  for (std::size_t i = 0; i < points.nepers.size(); ++i) {
    const std::size_t n = step + (reference.size() - 2 * step) * i / points.nepers.size();
    points.frequencies[i] = (turn(n - step) + turn(n)) / (2 * static_cast<double>(step));
    // The floor keeps a silence, such as DAB's null symbol, finite.
    points.nepers[i] = std::log(norm(reference[n]) + 1e-4F) / 2;
  }
  return points;
}

GainPoints spectrum_gains(const DelayProfile& profile) {
  const std::vector<float>& powers = profile.band_powers;
  const auto edge = static_cast<std::size_t>(ReferenceEchoCuts::edge_fraction * static_cast<double>(powers.size()));
  GainPoints points(powers.size() - 2 * edge);
  for (std::size_t i = 0; i < points.nepers.size(); ++i) {
    points.frequencies[i] = 2 * std::numbers::pi * static_cast<double>(i) / DelayProfile::bands;
    points.nepers[i] = std::log(powers[edge + i] + 1e-20F) / 2;
  }
  return points;
}

/// Fits polynomials that are orthonormal over the points (Forsythe's recurrence), and weighs their terms.
double likely_group_delay(const GainPoints& points) {
  constexpr const auto& weights = ReferenceEchoCuts::delay_per_neper;
  const std::size_t count = points.nepers.size();
  const std::valarray<double> centred = points.frequencies - mean_value(points.frequencies);
  const double bandwidth = rms_value(centred);
  if (count <= 2 * weights.size() || !(bandwidth > 0)) return 0;
  std::valarray<double> left = points.nepers - mean_value(points.nepers);
  std::valarray<double> lower(count);
  std::valarray<double> polynomial(1.0, count);
  std::array<double, weights.size()> terms{};
  for (double& term : terms) {
    std::valarray<double> higher = centred * polynomial;
    higher -= mean_value(higher * polynomial) * polynomial + mean_value(higher * lower) * lower;
    lower = polynomial;
    polynomial = higher / (rms_value(higher) + 1e-30);
    term = mean_value(left * polynomial);
    left -= term * polynomial;
  }
  // The ripple of a distant echo is smooth from one point of a spectrum to the next, and noise is not.
  const std::valarray<double> steps = left - left.cshift(1);
  const double noise = ReferenceEchoCuts::noise_margin * mean_value(steps * steps) / 2 / static_cast<double>(count);
  double variance = 0;
  for (std::size_t degree = 0; degree < terms.size(); ++degree)
    variance += weights[degree] * weights[degree] * std::max(0.0, terms[degree] * terms[degree] - noise);
  return std::sqrt(variance) / bandwidth;
}

}  // namespace

double reference_echo_sigma(std::span<const Complex> reference, const DelayProfile& profile) {
  const GainPoints envelope = envelope_gains(reference, profile.resolution);
  const bool is_fm =
      rms_value(envelope.nepers - mean_value(envelope.nepers)) < ReferenceEchoCuts::max_fm_scatter_nepers;
  return std::min(is_fm ? likely_group_delay(envelope) : likely_group_delay(spectrum_gains(profile)),
                  ReferenceEchoCuts::max_sigma_resolutions * profile.resolution);
}

}  // namespace wakeline::radar
