#include "tests/reference/signals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/compute/philox.hpp"

namespace wakeline::reference {
namespace {

using std::numbers::pi;

double tapered_sinc(double x, double reach) {
  return (x == 0 ? 1 : std::sin(pi * x) / (pi * x)) * std::pow(std::cos(pi / 2 * x / reach), 2);
}

}  // namespace

Signal noise(std::size_t count, unsigned seed) {
  Signal signal(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const RandomBits bits = philox(seed, {i, 0, 0, 0});
    signal[i] = phasor(bits[1]) * std::sqrt(-std::log((static_cast<float>(bits[0]) + 0.5F) * 0x1p-32F));
  }
  return signal;
}

std::vector<float> real_parts(const Signal& signal) {
  std::vector<float> parts(signal.size());
  std::ranges::transform(signal, parts.begin(), &Complex::re);
  return parts;
}

Signal narrow_noise(std::size_t count, double band, unsigned seed) {
  const int reach = static_cast<int>(8 / band);
  Signal taps;
  for (int k = -reach; k <= reach; ++k) taps.push_back(rounded(std::sqrt(band) * tapered_sinc(k * band, 8)));
  const Signal white = noise(count + taps.size(), seed);
  Signal signal = noise(count, seed + 1000);
  for (std::size_t n = 0; n < count; ++n)
    signal[n] = rounded(convolution_at(white, taps, n + taps.size()) + 3e-3 * exact(signal[n]));
  return signal;
}

Signal drifting(const Signal& signal, double carrier, double clock, int margin) {
  constexpr int reach = 16;
  constexpr int steps = 4096;
  std::vector<double> weights;
  for (int i = 0; i <= 2 * reach * steps; ++i)
    weights.push_back(tapered_sinc(static_cast<double>(i) / steps - reach, reach));
  const double middle = static_cast<double>(signal.size()) / 2;
  Signal heard;
  for (std::int64_t n = -margin; n < std::ssize(signal) + margin; ++n) {
    const double from_middle = (static_cast<double>(n) - middle) / (1 + clock);
    const std::int64_t fine = std::llround((middle + from_middle + 2 * margin) * steps);
    Exact value;
    for (std::int64_t k = 1 - reach; k <= reach; ++k) {
      const std::int64_t at = fine / steps - std::int64_t{2} * margin + k;
      if (at >= 0 && at < std::ssize(signal)) value += weights[(k + reach) * steps - fine % steps] * exact(signal[at]);
    }
    heard.push_back(rounded(value * std::polar(1.0, 2 * pi * carrier * from_middle)));
  }
  return heard;
}

Signal wandering(Signal signal, double step, unsigned seed) {
  const Signal steps = noise(signal.size(), seed);
  double phase = 0;
  for (std::size_t n = 0; n < signal.size(); ++n) {
    phase += std::numbers::sqrt2 * step * steps[n].re;
    signal[n] = rounded(exact(signal[n]) * std::polar(1.0, phase));
  }
  return signal;
}

Signal unbalanced(Signal signal, double gain_db, double phase_deg) {
  const Exact mixer = std::polar(std::pow(10, gain_db / 20), phase_deg * pi / 180);
  for (Complex& value : signal) value.im = static_cast<float>(value.im * mixer.real() + value.re * mixer.imag());
  return signal;
}

void add_echo(Signal& surveillance, const Signal& reference, int history, const Echo& echo) {
  const int whole = static_cast<int>(std::floor(echo.delay));
  const int reach = echo.delay == whole ? 0 : 32;
  std::vector<double> weights;
  for (int k = -reach; k <= reach; ++k) weights.push_back(tapered_sinc(whole + k - echo.delay, reach + 1));
  const double amplitude = std::pow(10, echo.level_db / 20);
  const auto count = std::ssize(surveillance);
  for (std::int64_t n = 0; n < count; ++n) {
    Exact value;
    for (int k = -reach; k <= reach; ++k) {
      const std::int64_t at = history + n - whole - k;
      if (at >= 0 && at < std::ssize(reference)) value += weights[k + reach] * exact(reference[at]);
    }
    const double turns = echo.line * static_cast<double>(n) / static_cast<double>(count);
    surveillance[n] = rounded(exact(surveillance[n]) + value * std::polar(amplitude, 2 * pi * turns));
  }
}

template <class Sample>
Exact convolution_at(const std::vector<Sample>& input, const Signal& taps, std::size_t at) {
  Exact sum;
  for (std::size_t k = 0; k < taps.size() && k <= at; ++k) sum += exact(taps[k]) * exact(input[at - k]);
  return sum;
}

template Exact convolution_at(const std::vector<float>&, const Signal&, std::size_t);
template Exact convolution_at(const Signal&, const Signal&, std::size_t);

std::vector<Exact> ambiguity_line(const Signal& reference, const Signal& surveillance, int line, bool hann, int step) {
  const std::size_t history = reference.size() - surveillance.size();
  std::vector<Exact> cells(history / step + 1);
  for (std::size_t n = 0; n < surveillance.size(); ++n) {
    const double angle = 2 * pi * static_cast<double>(n) / static_cast<double>(surveillance.size());
    const Exact turned = exact(surveillance[n]) * std::polar(hann ? 0.5 - 0.5 * std::cos(angle) : 1, -angle * line);
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] += turned * std::conj(exact(reference[history + n - i * step]));
  }
  return cells;
}

std::vector<Exact> least_squares_residual(std::span<const Complex> reference, std::span<const Complex> surveillance) {
  const auto widened = [](std::span<const Complex> signal) {
    std::vector<Exact> values;
    for (const Complex& value : signal) values.push_back(exact(value));
    return values;
  };
  const auto take_out = [](const std::vector<Exact>& direction, std::vector<Exact>& from) {
    Exact along;
    double length = 0;
    for (std::size_t n = 0; n < from.size(); ++n)
      along += std::conj(direction[n]) * from[n], length += std::norm(direction[n]);
    for (std::size_t n = 0; n < from.size(); ++n) from[n] -= direction[n] * along / length;
  };
  std::vector<Exact> residual = widened(surveillance);
  std::vector<std::vector<Exact>> basis;
  for (std::size_t first = 0; first + surveillance.size() <= reference.size(); ++first) {
    std::vector<Exact> column = widened(reference.subspan(first, surveillance.size()));
    for (const auto& earlier : basis) take_out(earlier, column);
    take_out(column, residual);
    basis.push_back(std::move(column));
  }
  return residual;
}

double mean_power(std::span<const Complex> signal) {
  double sum = 0;
  for (const Complex& value : signal) sum += std::norm(exact(value));
  return sum / static_cast<double>(signal.size());
}

}  // namespace wakeline::reference
