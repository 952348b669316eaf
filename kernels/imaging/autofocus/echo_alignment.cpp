#include "kernels/imaging/autofocus/echo_alignment.hpp"

#include <numbers>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/imaging/autofocus/jitter.hpp"

namespace wakeline::imaging {
namespace {

struct AlignmentCuts {
  /// The envelope is searched at so many lags on either side, which lie this fraction of a profile's step apart.
  int lags = 20;
  double lag_steps = 0.25;
  /// What changes more slowly than a Gaussian of this deviation is left, since the scene's own echo moves that slowly.
  double slow_pulses = 3.5;
  /// The second pass takes out the bias that the first has where the scene's echo moves on a curve.
  int slow_passes = 2;
};
constexpr AlignmentCuts alignment_cuts;

/// The cross spectra of each pulse with the one before it.
class CrossSpectra {
 public:
  explicit CrossSpectra(const RangeProfiles& profiles) : bins_(profiles.rows.size()) {
    const double period = 2 * std::numbers::pi / profiles.step_m;
    for (std::size_t bin = 0; bin < bins_; ++bin) {
      const double aliased = period * static_cast<double>(bin) / static_cast<double>(bins_);
      radians_per_m_.push_back(profiles.radians_per_m + std::remainder(aliased - profiles.radians_per_m, period));
    }
    const HostFft transform(static_cast<int>(bins_));
    const Buffer<Complex> profile(Memory::host, bins_);
    const Buffer<Complex> spectrum(Memory::host, bins_);
    for (std::size_t pulse = 0; pulse < profiles.rows[0].size(); ++pulse) {
      for (std::size_t bin = 0; bin < bins_; ++bin) {
        const double sine = std::sin(std::numbers::pi * (static_cast<double>(bin) + 0.5) / static_cast<double>(bins_));
        profile.span()[bin] = profiles.rows[bin][pulse] * static_cast<float>(sine * sine);
      }
      transform(profile.data(), spectrum.data());
      double power = 1e-300;
      for (const Complex& line : spectrum.span()) power += norm(widen(line));
      for (const Complex& line : spectrum.span()) spectra_.push_back(narrow(widen(line) * (1 / std::sqrt(power))));
    }
  }

  /// Returns the factors that take a lag out of the spectrum.
  std::vector<Complex> steering(double lag_m) const {
    std::vector<Complex> factors(bins_);
    for (std::size_t bin = 0; bin < bins_; ++bin) factors[bin] = narrow(unit_phasor(radians_per_m_[bin] * lag_m));
    return factors;
  }

  /// It is 1 if the pulse's echo is the one before, delayed by the steering's lag.
  Complex correlation(std::size_t pulse, std::span<const Complex> steering) const {
    Complex sum{};
    for (std::size_t bin = 0; bin < bins_; ++bin)
      sum = sum + spectra_[pulse * bins_ + bin] * conj(spectra_[(pulse - 1) * bins_ + bin]) * steering[bin];
    return sum;
  }

  /// Returns the lag at which the echoes agree best in phase, within about a wavelength of their envelopes' lag.
  double best_lag_m(std::size_t pulse, double envelope_m) const {
    double radians_per_m = 0;
    for (std::size_t bin = 0; bin < bins_; ++bin)
      radians_per_m += norm(spectra_[pulse * bins_ + bin]) * radians_per_m_[bin];
    if (radians_per_m == 0) return 0;
    const auto in_phase_m = [&](double lag_m) {
      const Complex own = correlation(pulse, steering(lag_m));
      return lag_m - std::atan2(own.im, own.re) / radians_per_m;
    };
    const double nearest_m = in_phase_m(envelope_m);
    const double wavelength_m = 2 * std::numbers::pi / radians_per_m;
    return std::ranges::max(
        {in_phase_m(nearest_m), in_phase_m(nearest_m - wavelength_m), in_phase_m(nearest_m + wavelength_m)}, {},
        [&](double lag_m) { return correlation(pulse, steering(lag_m)).re; });
  }

  /// Returns the mean likeness of neighbouring echoes, once these paths are taken out.
  double coherence(std::span<const double> paths_m) const {
    double sum = 0;
    for (std::size_t pulse = 1; pulse < paths_m.size(); ++pulse)
      sum += correlation(pulse, steering(paths_m[pulse] - paths_m[pulse - 1])).re;
    return sum / static_cast<double>(paths_m.size() - 1);
  }

 private:
  std::size_t bins_;
  std::vector<double> radians_per_m_;
  std::vector<Complex> spectra_;  ///< [pulse][bin], and each pulse's has a power of 1.
};

/// Returns the path of each echo, counted from the first one's.
std::vector<double> follow_echoes(const CrossSpectra& spectra, std::size_t pulses, double step_m) {
  const auto lag_m = [&](int lag) { return (lag - alignment_cuts.lags) * alignment_cuts.lag_steps * step_m; };
  const auto lags = std::views::iota(0, 2 * alignment_cuts.lags + 1);
  Rows steerings(lags.size());
  for (const int lag : lags) steerings[lag] = spectra.steering(lag_m(lag));
  std::vector<double> paths_m(pulses);
  for (std::size_t pulse = 1; pulse < pulses; ++pulse) {
    const int peak =
        std::ranges::max(lags, {}, [&](int lag) { return norm(spectra.correlation(pulse, steerings[lag])); });
    paths_m[pulse] = paths_m[pulse - 1] + spectra.best_lag_m(pulse, lag_m(peak));
  }
  return paths_m;
}

/// Takes out a line that is fitted about each value, with Gaussian weights.
std::vector<double> without_slow_part(const std::vector<double>& values) {
  const auto reach = static_cast<std::ptrdiff_t>(4 * alignment_cuts.slow_pulses);
  std::vector<double> fast(values.size());
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    std::array<double, 3> moments{};
    std::array<double, 2> sums{};
    for (auto j = std::max<std::ptrdiff_t>(0, i - reach); j <= std::min(std::ssize(values) - 1, i + reach); ++j) {
      const double x = static_cast<double>(j - i) / alignment_cuts.slow_pulses;
      const double weight = std::exp(-x * x / 2);
      moments = {moments[0] + weight, moments[1] + weight * x, moments[2] + weight * x * x};
      sums = {sums[0] + weight * values[j], sums[1] + weight * x * values[j]};
    }
    fast[i] =
        values[i] - (moments[2] * sums[0] - moments[1] * sums[1]) / (moments[0] * moments[2] - moments[1] * moments[1]);
  }
  return fast;
}

}  // namespace

std::vector<double> align_echoes(const RangeProfiles& profiles) {
  const std::size_t pulses = profiles.rows[0].size();
  if (static_cast<double>(pulses) < 8 * alignment_cuts.slow_pulses || fade_together(profiles.rows)) return {};
  const CrossSpectra spectra(profiles);
  const std::vector<double> paths_m = follow_echoes(spectra, pulses, profiles.step_m);
  std::vector<double> errors_m = paths_m;
  for (int pass = 0; pass < alignment_cuts.slow_passes; ++pass) errors_m = without_slow_part(errors_m);
  std::vector<double> slow_m(pulses);
  std::ranges::transform(paths_m, errors_m, slow_m.begin(), std::minus());
  return shows_jitter(spectra.coherence(slow_m), spectra.coherence(paths_m)) ? errors_m : std::vector<double>();
}

}  // namespace wakeline::imaging
