#include "kernels/imaging/autofocus/jitter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace wakeline::imaging {
namespace {

struct JitterCuts {
  /// A pulse is predicted from its neighbours at these distances, with these weights.
  std::array<float, 2> neighbour_weights{0.375F, 0.125F};
  /// A row's own Doppler shift is taken from so many steps on either side, if they agree to this fraction.
  std::size_t doppler_pulses = 16;
  double min_doppler_coherence = 0.45;
  /// At first the estimate shrinks to this fraction in each step, so that it does not wind round by a turn. The
  /// fraction then rises to 1 by this much a step.
  double first_shrinkage = 0.6;
  double shrinkage_rise = 0.04;
  int steps = 18;
  /// Neighbours move towards each other, and would swap places with a whole step.
  double damping = 0.7;
  /// What changes more slowly than over this many pulses is left, since the scene itself turns the phase that slowly.
  int slow_pulses = 4;
  /// The incoherence must fall to this fraction. A scene moves the amplitude as much as the phase, so no phases halve
  /// what it causes.
  double max_incoherence_ratio = 0.45;
  /// Echoes that are less alike than this in the end are not sampled closely enough.
  double min_coherence = 0.7;
  /// Within runs of so many pulses, the amplitude of all rows together may vary by this fraction of their power. That
  /// of speckle varies by 0.21.
  std::size_t fading_pulses = 16;
  double max_fading = 0.1;
};
constexpr JitterCuts jitter_cuts;

/// Returns the mean turn of a row's phase from pulse to pulse, about each pulse. Jitter has no mean, but a bright
/// reflector far along the point's range strip does.
std::vector<Complex> doppler_of(const std::vector<Complex>& row) {
  std::vector<DoubleComplex> sums(row.size());
  std::vector<double> sizes(row.size());
  for (std::size_t i = 1; i < row.size(); ++i) {
    const DoubleComplex step = widen(row[i]) * conj(widen(row[i - 1]));
    sums[i] = sums[i - 1] + step;
    sizes[i] = sizes[i - 1] + std::sqrt(norm(step));
  }
  std::vector<Complex> turns(row.size(), {1, 0});
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t first = i - std::min(i, jitter_cuts.doppler_pulses);
    const std::size_t last = std::min(row.size() - 1, i + jitter_cuts.doppler_pulses);
    const DoubleComplex sum = sums[last] - sums[first];
    const double size = std::sqrt(norm(sum));
    if (size > jitter_cuts.min_doppler_coherence * (sizes[last] - sizes[first])) turns[i] = narrow(sum * (1 / size));
  }
  return turns;
}

struct Likeness {
  std::vector<DoubleComplex> products;  ///< Each pulse times the conjugate of its prediction, summed over the rows.
  double coherence = 0;
};

Likeness compare_with_neighbours(const Rows& rows, const Rows& dopplers, const std::vector<double>& error_rad) {
  constexpr std::size_t reach = jitter_cuts.neighbour_weights.size();
  const std::size_t pulses = error_rad.size();
  const std::vector<Complex> corrections = corrections_of(error_rad);
  Likeness likeness{std::vector<DoubleComplex>(pulses)};
  std::vector<double> norms(pulses);
#pragma omp parallel for
  for (std::size_t i = 0; i < pulses; ++i) {
    double own_power = 0;
    double predicted_power = 0;
    for (std::size_t point = 0; point < rows.size(); ++point) {
      const std::vector<Complex>& row = rows[point];
      const auto at = [&](std::size_t pulse) { return row[pulse] * corrections[pulse]; };
      if (i < reach || i + reach >= pulses || norm(row[i - reach]) == 0 || norm(row[i + reach]) == 0) continue;
      Complex predicted{};
      Complex turn{1, 0};
      for (std::size_t away = 1; away <= reach; ++away) {
        turn = turn * dopplers[point][i];
        predicted =
            predicted + (at(i - away) * turn + at(i + away) * conj(turn)) * jitter_cuts.neighbour_weights[away - 1];
      }
      likeness.products[i] = multiply_add(widen(at(i)), conj(widen(predicted)), likeness.products[i]);
      own_power += norm(row[i]);
      predicted_power += norm(predicted);
    }
    norms[i] = std::sqrt(own_power * predicted_power);
  }
  double total = 1e-300;
  for (std::size_t i = 0; i < pulses; ++i) likeness.coherence += likeness.products[i].re, total += norms[i];
  likeness.coherence /= total;
  return likeness;
}

std::vector<double> fast_part(const std::vector<double>& error_rad) {
  constexpr int reach = jitter_cuts.slow_pulses;
  std::vector<double> fast(error_rad.size());
  for (std::ptrdiff_t i = 0; i < std::ssize(fast); ++i) {
    DoubleComplex sum{};
    for (auto j = std::max<std::ptrdiff_t>(0, i - reach); j <= std::min(std::ssize(fast) - 1, i + reach); ++j) {
      sum = sum + unit_phasor(error_rad[i] - error_rad[j]) * static_cast<double>(reach + 1 - std::abs(i - j));
    }
    fast[i] = std::atan2(sum.im, sum.re);
  }
  return fast;
}

}  // namespace

bool fade_together(const Rows& rows) {
  double steady = 0;
  double all = 1e-300;
  for (std::size_t first = 0; first < rows[0].size(); first += jitter_cuts.fading_pulses) {
    const std::size_t end = std::min(rows[0].size(), first + jitter_cuts.fading_pulses);
    double amplitudes = 0;
    for (std::size_t i = first; i < end; ++i) {
      double power = 0;
      for (const std::vector<Complex>& row : rows) power += norm(row[i]);
      amplitudes += std::sqrt(power);
      all += power;
    }
    steady += amplitudes * amplitudes / static_cast<double>(end - first);
  }
  return 1 - steady / all > jitter_cuts.max_fading;
}

bool shows_jitter(double coherence_before, double coherence_after) {
  return coherence_after > jitter_cuts.min_coherence &&
         1 - coherence_after < jitter_cuts.max_incoherence_ratio * (1 - coherence_before);
}

std::vector<double> estimate_jitter(const Rows& rows) {
  if (fade_together(rows)) return {};
  std::vector<double> error_rad(rows[0].size());
  Rows dopplers(rows.size());
  std::ranges::transform(rows, dopplers.begin(), doppler_of);
  Likeness likeness = compare_with_neighbours(rows, dopplers, error_rad);
  const double first_coherence = likeness.coherence;
  for (int step = 0; step < jitter_cuts.steps; ++step) {
    const double shrinkage = std::min(1.0, jitter_cuts.first_shrinkage + jitter_cuts.shrinkage_rise * step);
    for (std::size_t i = 0; i < error_rad.size(); ++i) {
      const double step_rad = jitter_cuts.damping * std::atan2(likeness.products[i].im, likeness.products[i].re);
      error_rad[i] = shrinkage * std::remainder(error_rad[i] + step_rad, 2 * std::numbers::pi);
    }
    likeness = compare_with_neighbours(rows, dopplers, error_rad);
  }
  return shows_jitter(first_coherence, likeness.coherence) ? fast_part(error_rad) : std::vector<double>();
}

}  // namespace wakeline::imaging
