#include "kernels/imaging/autofocus/phase_gradient.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"

namespace wakeline::imaging {
namespace {

struct PhaseGradientCuts {
  /// The window about each point narrows by this factor, from all Doppler frequencies to `min_window_cells`.
  double narrowing = 0.6;
  double min_window_cells = 5;
  /// This many estimates are tried with one window, while they help.
  int max_steps = 6;
  /// Clutter moves the amplitude as much as the phase, and a path's error moves only the phase. An estimate counts only
  /// if the phase moves by this factor more.
  double min_phase_to_amplitude = 1.3;
  /// In a window of few cells that factor scatters, and must be so many deviations higher.
  double ratio_deviations = 3;
  /// From pulse to pulse, the amplitude may change by this fraction on average. That of white noise changes by twice
  /// it.
  double max_amplitude_step = 0.25;
  /// An estimate is kept only if the points get sharper by this fraction.
  double min_gain = 0.001;
  /// The variance of a perfect point's amplitude is taken as this fraction of its power, so that none outweighs all.
  double min_amplitude_variance = 0.02;
  /// A row whose amplitude varies more is no point. Speckle has 0.21, and a row of equal reflectors has more.
  double max_amplitude_variance = 0.25;
  /// A point in focus has an amplitude that varies less than this, in a window of so many cells.
  double steady_variance = 0.05;
  double steady_window_cells = 12;
  /// The gradient and each point's own Doppler offset are fitted by turns, this many times.
  int offset_rounds = 8;
  /// Steps with less than this fraction of the mean strength fade out. No point is lit there, and noise would pile up.
  double min_strength = 0.1;
  /// A strip's curvature is fitted in this many sections for each aperture, in so many sweeps.
  std::size_t sections_per_aperture = 2;
  int curvature_sweeps = 3;
  /// A section's trial bend changes the phase by this much, one aperture further on.
  double trial_bend_rad = 1.5;
  /// The longer lag spans a few pings of a sonar with several elements.
  std::array<std::size_t, 2> unwrapping_lags{4, 32};
  /// A jump of nearly a turn shows that the error has left the mean behind, and has not slipped.
  double max_jump_rad = 1.6 * std::numbers::pi;
};

constexpr PhaseGradientCuts gradient_cuts;

/// One point's row, from its first lit pulse to its last.
class Point {
 public:
  explicit Point(const std::vector<Complex>& row) : values_(lit_part(row)), first_(values_.data() - row.data()) {
    // With twice the length, the sum of the spectrum's squared powers does not depend on where the point lies.
    spectrum_ = {Memory::host, std::bit_ceil(2 * values_.size())};
  }

  std::size_t first() const { return first_; }
  std::size_t pulses() const { return values_.size(); }
  /// The variance of the filtered amplitude, as a fraction of its power.
  double variance() const { return variance_; }
  double weight() const { return weight_; }
  const std::vector<Complex>& filtered() const { return filtered_; }

  /// The filter's output falls off over so many pulses at either end.
  std::size_t margin() const { return margin_; }

  /// Finds the Doppler spectrum after a correction, and returns its sharpness in units of power.
  double focus(const std::vector<Complex>& corrections) {
    const std::span padded(thread_scratch(spectrum_.size()), spectrum_.size());
    std::ranges::fill(padded, Complex{});
    for (std::size_t i = 0; i < pulses(); ++i) padded[i] = values_[i] * corrections[first_ + i];
    HostFft(static_cast<int>(padded.size()))(padded.data(), spectrum_.data());
    double sum = 0;
    for (const Complex& value : spectrum_.span()) sum += double{norm(value)} * norm(value);
    return std::sqrt(sum / static_cast<double>(spectrum_.size()));
  }

  /// Moves the spectrum's peak to zero, and keeps a window of so many cycles a pulse about it.
  void filter(double window) {
    const std::span spectrum = spectrum_.span();
    const std::size_t size = spectrum.size();
    const auto peak = static_cast<std::size_t>(
        std::ranges::max_element(spectrum, {}, [](const Complex& value) { return norm(value); }) - spectrum.begin());
    window = std::max(window, gradient_cuts.min_window_cells / static_cast<double>(pulses()));
    const std::span scratch(thread_scratch(2 * size), 2 * size);
    for (std::size_t bin = 0; bin < size; ++bin) {
      // The window's outer halves fall off straight, which keeps its ringing short.
      const double offset = static_cast<double>(std::min(bin, size - bin)) / static_cast<double>(size);
      const double gain = std::clamp(2 - 2 * offset / window, 0.0, 1.0) / static_cast<double>(size);
      scratch[bin] = conj(spectrum[(peak + bin) % size]) * static_cast<float>(gain);
    }
    HostFft(static_cast<int>(size))(scratch.data(), &scratch[size]);
    filtered_.resize(pulses());
    std::ranges::transform(scratch.subspan(size, pulses()), filtered_.begin(),
                           [](const Complex& value) { return conj(value); });
    margin_ = std::min(pulses() / 4, static_cast<std::size_t>(0.7 / window));
    weigh();
  }

 private:
  /// A point counts by the ratio of its amplitude to that of its clutter.
  void weigh() {
    double amplitude = 0;
    double power = 0;
    const auto count = static_cast<double>(pulses() - 2 * margin_);
    for (std::size_t i = margin_; i + margin_ < pulses(); ++i) {
      amplitude += std::sqrt(double{norm(filtered_[i])}) / count;
      power += norm(filtered_[i]) / count;
    }
    variance_ = 1 - amplitude * amplitude / power;
    // The weight takes out the point's power, and puts back its amplitude.
    weight_ = variance_ < gradient_cuts.max_amplitude_variance
                  ? 1 / (std::sqrt(power) * (variance_ + gradient_cuts.min_amplitude_variance))
                  : 0;
  }

  std::span<const Complex> values_;
  std::size_t first_;
  Buffer<Complex> spectrum_;
  std::vector<Complex> filtered_;
  std::size_t margin_ = 0;
  double variance_ = 0;
  double weight_ = 0;
};

/// Returns each point's sharpness.
std::vector<double> focus(std::vector<Point>& points, const std::vector<double>& error_rad) {
  const std::vector<Complex> corrections = corrections_of(error_rad);
  std::vector<double> sharpness(points.size());
#pragma omp parallel for
  for (std::size_t i = 0; i < points.size(); ++i) sharpness[i] = points[i].focus(corrections);
  return sharpness;
}

/// The points must gain both by their power and one for one, so that a bright thing that moves cannot blur the rest.
bool is_sharper(const std::vector<double>& tried, const std::vector<double>& before) {
  double log_gain = 0;
  for (std::size_t i = 0; i < tried.size(); ++i) log_gain += std::log(tried[i] / before[i]);
  return log_gain > 0 && std::reduce(tried.begin(), tried.end()) >
                             std::reduce(before.begin(), before.end()) * (1 + gradient_cuts.min_gain);
}

DoubleComplex direction_of(const DoubleComplex& value) { return value * (1 / std::sqrt(norm(value) + 1e-300)); }

/// Returns the phase's step from each pulse to the next, as the argument of a weighted sum.
std::vector<DoubleComplex> common_steps(const std::vector<Point>& points, std::size_t pulses) {
  const auto step = [](const Point& point, std::size_t i) {
    return conj(widen(point.filtered()[i])) * widen(point.filtered()[i + 1]);
  };
  std::vector<DoubleComplex> directions(pulses, {1, 0});
  std::vector<DoubleComplex> sums;
  for (int round = 0; round < gradient_cuts.offset_rounds; ++round) {
    sums.assign(pulses, {});
    for (const Point& point : points) {
      DoubleComplex offset{};
      for (std::size_t i = 0; i + 1 < point.pulses(); ++i)
        offset = multiply_add(step(point, i), conj(directions[point.first() + i]), offset);
      const DoubleComplex factor = conj(direction_of(offset)) * point.weight();
      for (std::size_t i = 0; i + 1 < point.pulses(); ++i)
        sums[point.first() + i] = multiply_add(step(point, i), factor, sums[point.first() + i]);
    }
    std::ranges::transform(sums, directions.begin(), direction_of);
  }
  return sums;
}

/// Returns the error that is left in the filtered points, or nothing if their clutter could have made it.
std::optional<std::vector<double>> residual_error(const std::vector<Point>& points, std::size_t pulses,
                                                  double window_cells) {
  const std::vector<DoubleComplex> steps = common_steps(points, pulses);
  std::vector<double> rises(pulses);
  for (const Point& point : points) {
    for (std::size_t i = point.margin(); i + 1 + point.margin() < point.pulses(); ++i) {
      rises[point.first() + i] += point.weight() * (norm(point.filtered()[i + 1]) - norm(point.filtered()[i])) / 2;
    }
  }
  std::vector<double> error_rad(pulses);
  // The steps count by their strength, since the phase of a row of reflectors jumps only where its amplitude is zero.
  double strength = 0;
  double phase_motion = 0;
  double amplitude_motion = 0;
  double faint = 0;
  for (const DoubleComplex& step : steps) faint += std::sqrt(norm(step));
  faint *=
      gradient_cuts.min_strength /
      static_cast<double>(std::ranges::count_if(steps, [](const DoubleComplex& step) { return norm(step) > 0; }) + 1);
  for (std::size_t i = 0; i + 1 < pulses; ++i) {
    const double step_rad = std::atan2(steps[i].im, steps[i].re);
    error_rad[i + 1] = error_rad[i] + step_rad * std::min(1.0, norm(steps[i]) / (faint * faint + 1e-300));
    if (rises[i] == 0) continue;
    const double own = std::sqrt(norm(steps[i]));
    strength += own;
    phase_motion += own * std::abs(step_rad);
    amplitude_motion += own * std::atan2(std::abs(rises[i]), own);
  }
  const double min_ratio =
      gradient_cuts.min_phase_to_amplitude + gradient_cuts.ratio_deviations / std::sqrt(window_cells);
  if (!(phase_motion > min_ratio * amplitude_motion && amplitude_motion < gradient_cuts.max_amplitude_step * strength))
    return std::nullopt;
  return error_rad;
}

/// Also unwraps each pulse against the mean of the `lag` before it, and returns whichever is smoother.
std::vector<double> smoother_unwrapping(const std::vector<double>& error_rad, std::size_t lag) {
  std::vector<double> steady = error_rad;
  for (std::size_t i = lag; i < steady.size(); ++i) {
    const double mean = std::reduce(&steady[i - lag], &steady[i]) / static_cast<double>(lag);
    steady[i] = mean + std::remainder(steady[i] - mean, 2 * std::numbers::pi);
    if (std::abs(steady[i] - steady[i - 1]) > gradient_cuts.max_jump_rad) return error_rad;
  }
  const auto roughness = [lag](const std::vector<double>& radians) {
    double sum = 0;
    for (std::size_t i = 2 * lag; i < radians.size(); ++i)
      sum += std::pow(radians[i] - 2 * radians[i - lag] + radians[i - 2 * lag], 2);
    return sum;
  };
  return roughness(steady) < roughness(error_rad) ? steady : error_rad;
}

/// In a strip, the clutter before a point is lit earlier than that behind it, which bends the phase gradient's
/// estimate. This bends it back, section by section, to where the points are sharpest.
void fit_curvature(std::vector<Point>& points, std::size_t aperture, std::vector<double>& error_rad) {
  const std::size_t length = aperture / gradient_cuts.sections_per_aperture;
  for (int sweep = 0; sweep < gradient_cuts.curvature_sweeps; ++sweep) {
    for (std::size_t first = 0; first < error_rad.size(); first += length) {
      // The slope changes evenly over the section. That only moves the points that are lit outside it.
      const auto bent = [&](double amount) {
        std::vector<double> radians = error_rad;
        for (std::size_t i = first; i < radians.size(); ++i) {
          const auto within = static_cast<double>(std::min(i - first, length));
          radians[i] += amount * gradient_cuts.trial_bend_rad * within * (static_cast<double>(i - first) - within / 2) /
                        static_cast<double>(length * aperture);
        }
        return radians;
      };
      const auto sharpness = [&](double amount) {
        const std::vector<double> all = focus(points, bent(amount));
        return std::reduce(all.begin(), all.end());
      };
      const double less = sharpness(-1);
      const double more = sharpness(1);
      const double peaking = 2 * sharpness(0) - less - more;
      if (peaking > 0) error_rad = bent(std::clamp((more - less) / (2 * peaking), -2.0, 2.0));
    }
  }
}

std::vector<Point> points_of(const Rows& rows) {
  std::vector<Point> points(rows.begin(), rows.end());
  std::erase_if(points, [](const Point& point) {
    return static_cast<double>(point.pulses()) < 2 * gradient_cuts.min_window_cells;
  });
  return points;
}

}  // namespace

bool has_steady_point(const Rows& rows) {
  std::vector<Point> points = points_of(rows);
  if (!points.empty()) focus(points, std::vector<double>(rows[0].size()));
  return std::ranges::any_of(points, [](Point& point) {
    point.filter(gradient_cuts.steady_window_cells / static_cast<double>(point.pulses()));
    return point.variance() < gradient_cuts.steady_variance;
  });
}

std::vector<double> estimate_phase_error(const Rows& rows) {
  std::vector<Point> points = points_of(rows);
  if (points.empty()) return {};
  std::vector<double> error_rad(rows[0].size());
  const auto longest = static_cast<double>(std::ranges::max_element(points, {}, &Point::pulses)->pulses());

  std::vector<double> sharpness = focus(points, error_rad);
  for (double window = 1; window * longest > gradient_cuts.narrowing * gradient_cuts.min_window_cells;) {
    for (int step = 0; step < gradient_cuts.max_steps; ++step) {
#pragma omp parallel for
      for (Point& point : points) point.filter(window);
      std::optional<std::vector<double>> tried = residual_error(points, error_rad.size(), window * longest);
      if (!tried) break;
      std::ranges::transform(*tried, error_rad, tried->begin(), std::plus());
      const std::vector<double> tried_sharpness = focus(points, *tried);
      if (!is_sharper(tried_sharpness, sharpness)) {
        focus(points, error_rad);
        break;
      }
      sharpness = tried_sharpness;
      error_rad = std::move(*tried);
    }
    window *= gradient_cuts.narrowing;
  }
  if (std::ranges::count(error_rad, 0) == std::ssize(error_rad)) return {};
  const auto aperture = static_cast<std::size_t>(longest);
  if (aperture + aperture / gradient_cuts.sections_per_aperture < error_rad.size())
    fit_curvature(points, aperture, error_rad);
  return error_rad;
}

std::vector<double> without_slips(std::vector<double> error_rad) {
  for (const std::size_t lag : gradient_cuts.unwrapping_lags) error_rad = smoother_unwrapping(error_rad, lag);
  return error_rad;
}

}  // namespace wakeline::imaging
