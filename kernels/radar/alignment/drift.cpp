#include "kernels/radar/alignment/drift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/radar/ambiguity/window.hpp"
#include "kernels/radar/correction/line_fit.hpp"
#include "kernels/radar/detection/refine.hpp"

namespace wakeline::radar {
namespace {

constexpr int middle_lag = DriftMeter::reach;
using BlockLags = std::array<Complex, 2 * middle_lag + 1>;

/// Real and imaginary parts apart, after a first-order filter that flattens the spectrum.
struct Flattened {
  std::vector<float> re;
  std::vector<float> im;

  Flattened(std::span<const Complex> signal, Complex predictor) : re(signal.size() - 1), im(re.size()) {
    for (std::size_t n = 0; n < re.size(); ++n) {
      const Complex value = signal[n + 1] - predictor * signal[n];
      re[n] = value.re;
      im[n] = value.im;
    }
  }
};

WAKELINE_VECTORISED Complex correlation_at(const Flattened& sent, const Flattened& heard, std::size_t lag) {
  const std::size_t count = sent.re.size();
  const float* const sent_re = sent.re.data();
  const float* const sent_im = sent.im.data();
  const float* const heard_re = heard.re.data() + lag;
  const float* const heard_im = heard.im.data() + lag;
  float re = 0;
  float im = 0;
#pragma omp simd reduction(+ : re, im)
  for (std::size_t n = 0; n < count; ++n) {
    re += heard_re[n] * sent_re[n] + heard_im[n] * sent_im[n];
    im += heard_im[n] * sent_re[n] - heard_re[n] * sent_im[n];
  }
  return Complex{re, im} * (1 / static_cast<float>(count));
}

constexpr double min_tone_snr = 25;

struct Tone {
  double cycles;  ///< The cycles from one block to the next.
  double snr;
};

/// The tone across the blocks, at the lags that a clock can reach within a first short stretch. One that is where it
/// was expected counts even if an aircraft's is 20 dB stronger, unless it is a side band of that. FM's programme
/// modulates the correlation's amplitude, which makes such side bands in pairs.
Tone path_tone(const std::vector<BlockLags>& blocks) {
  constexpr int near_lags = 3;
  constexpr int padding = 8;
  constexpr float min_power_over_mirror = 4;
  const int count = static_cast<int>(blocks.size());
  const int size = padding * count;
  const HostFft transform(size);
  const WindowTable window(Backend::cpu, WindowKind::hann, count);
  const Buffer<Complex> series(Memory::host, size);
  const Buffer<Complex> bins(Memory::host, size);
  std::ranges::fill(series.span(), Complex{});
  std::vector<float> powers;
  Tone strongest{};
  Tone expected{};
  for (int lag = middle_lag - near_lags; lag <= middle_lag + near_lags; ++lag) {
    for (int i = 0; i < count; ++i) series.data()[i] = blocks[i][lag] * window.weights()[i];
    transform(series.data(), bins.data());
    const auto power = [&](int bin) { return norm(bins.data()[(bin + size) % size]); };
    const auto top =
        static_cast<int>(std::ranges::max_element(bins.span(), {}, [](const Complex& value) { return norm(value); }) -
                         bins.span().begin());
    const auto is_side_band = [&](int bin) {
      return (bin + size) % size != top && power(bin) < min_power_over_mirror * power(2 * top - bin);
    };
    for (int bin = -size / 2; bin < size / 2; ++bin) {
      powers.push_back(power(bin));
      if (!(power(bin) > power(bin - 1) && power(bin) >= power(bin + 1))) continue;
      const double curvature = 2 * power(bin) - power(bin - 1) - power(bin + 1);
      const Tone tone{(bin + (power(bin + 1) - power(bin - 1)) / (2 * curvature)) / size, power(bin)};
      if (tone.snr > strongest.snr) strongest = tone;
      if (tone.snr > expected.snr && std::abs(bin) <= padding && !is_side_band(bin)) expected = tone;
    }
  }
  const auto median = powers.begin() + std::ssize(powers) / 2;
  std::ranges::nth_element(powers, median);
  const double noise = *median / std::numbers::ln2 + 1e-30;
  const Tone best = expected.snr > std::max(0.01 * strongest.snr, min_tone_snr * noise) ? expected : strongest;
  // A stronger tone leaks into it, as noise would.
  return {best.cycles, best.snr / (noise + (best.snr < strongest.snr ? 1e-4 * strongest.snr : 0))};
}

double sharpness(const BlockLags& lags) {
  double total = 0;
  for (std::size_t lag = 1; lag < lags.size(); ++lag) total += norm(lags[lag] - lags[lag - 1]);
  return total;
}

/// The delay of one correlation against another, weighted by the sharpness of the peak that gives it.
WeightedPoint delay_against(const BlockLags& lags, const BlockLags& model, double time) {
  constexpr int half = middle_lag / 2;
  std::array<Complex, 2 * half + 1> match{};
  for (int lag = -half; lag <= half; ++lag) {
    const auto taper = static_cast<float>(1 + std::cos(std::numbers::pi * lag / (half + 1)));
    for (int shift = -half; shift <= half; ++shift)
      match[half + shift] =
          multiply_add(lags[middle_lag + lag + shift], conj(model[middle_lag + lag]) * taper, match[half + shift]);
  }
  const Complex* const top =
      std::ranges::max_element(match.data() + 1, &match.back(), {}, [](const Complex& value) { return norm(value); });
  const int index = static_cast<int>(top - match.data());
  const DelayPeak peak = refine_delay(top, index, 2 * half - index, 1);
  return {time, index + double{peak.shift}, std::max(0.F, 2 * norm(*top) - norm(top[-1]) - norm(top[1]))};
}

}  // namespace

void DriftMeter::add(std::span<const Complex> reference, std::span<const Complex> surveillance) {
  // A full predictor would raise the noise beside a narrow signal without bound.
  constexpr float flattening = 0.9F;
  Complex next{};
  float energy = 1e-30F;
  for (std::size_t n = 1; n < reference.size(); ++n) {
    next = multiply_add(reference[n], conj(reference[n - 1]), next);
    energy += norm(reference[n]);
  }
  const Flattened sent(reference, next * (flattening / energy));
  const Flattened heard(surveillance, next * (flattening / energy));
  for (std::size_t lag = 0; Complex & value : blocks_.emplace_back()) value = correlation_at(sent, heard, lag++);
}

std::optional<DriftEstimate> DriftMeter::estimate(double spacing) const {
  const Tone tone = path_tone(blocks_);
  if (!(tone.snr > min_tone_snr)) return std::nullopt;

  const std::size_t in_group = blocks_.size() / groups;
  std::vector<Lags> sums(groups);
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Complex turn =
        phasor(static_cast<std::uint32_t>(std::llround(-tone.cycles * static_cast<double>(i) * 0x1p32)));
    for (std::size_t lag = 0; lag < blocks_[i].size(); ++lag)
      sums[i / in_group][lag] = multiply_add(blocks_[i][lag], turn, sums[i / in_group][lag]);
  }
  // The model comes from the middle half, so that the ends are within its reach.
  const Lags& model = *std::ranges::max_element(sums.begin() + groups / 4, sums.end() - groups / 4, {}, sharpness);
  std::vector<WeightedPoint> delays;
  for (const Lags& group : sums)
    delays.push_back(delay_against(group, model, static_cast<double>(delays.size() * in_group) * spacing));
  const LineFit line(delays);
  // Under Hann's window a tone's deviation is half of the resolution over the root of its signal-to-noise ratio.
  const double length = spacing * static_cast<double>(blocks_.size());
  return DriftEstimate{tone.cycles / spacing, 0.5 / length / std::sqrt(tone.snr), line.slope, line.slope_sigma};
}

}  // namespace wakeline::radar
