#include "kernels/radar/alignment/condition.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/radar/input/energy.hpp"

namespace wakeline::radar {
namespace {

WAKELINE_VECTORISED void shift_and_scale(Complex* samples, int count, Complex mean, float scale) {
  for (int n = 0; n < count; ++n) samples[n] = (samples[n] - mean) * scale;
}

WAKELINE_VECTORISED void turn_by(const Oscillator tone, Complex* samples, int count) {
  for (int n = 0; n < count; ++n)
    samples[n] =
        samples[n] * phasor(static_cast<std::uint32_t>((tone.phase + tone.step * static_cast<std::uint64_t>(n)) >> 32));
}

}  // namespace

void standardise(std::span<Complex> samples) {
  const int count = static_cast<int>(samples.size());
  Moments total{};
  for (int first = 0; first < count; first += EnergyStep::block)
    total = total + moments_of(&samples[first], std::min(EnergyStep::block, count - first));
  if (!(total.energy > 0)) return;
  const DoubleComplex mean = total.sum * (1.0 / count);
  const double power = total.energy / count - norm(mean);
  // What is under this is the rounding of a constant.
  const bool varies = power > 1e-6 * norm(mean) && power > 1e-60;
  shift_and_scale(samples.data(), count, narrow(mean), varies ? static_cast<float>(1 / std::sqrt(power)) : 0);
}

void remove_tone(double cycles, std::span<Complex> samples) {
  std::vector<Complex> tone(samples.size(), Complex{1, 0});
  mix(Oscillator::at(0, cycles), tone);
  standardise(tone);
  DoubleComplex sum{};
  for (std::size_t n = 0; n < samples.size(); ++n) sum = sum + widen(samples[n] * conj(tone[n]));
  const Complex amplitude = narrow(sum * (1 / static_cast<double>(samples.size())));
  for (std::size_t n = 0; n < samples.size(); ++n) samples[n] = samples[n] - tone[n] * amplitude;
}

void fade_ends(std::span<Complex> samples) {
  const std::size_t count = std::min<std::size_t>(256, samples.size() / 8);
  for (std::size_t n = 0; n < count; ++n) {
    const float weight = 0.5F - 0.5F * phasor(static_cast<std::uint32_t>((n << 31) / count)).re;
    samples[n] = samples[n] * weight;
    samples[samples.size() - 1 - n] = samples[samples.size() - 1 - n] * weight;
  }
}

void mix(const Oscillator& tone, std::span<Complex> samples) {
  turn_by(tone, samples.data(), static_cast<int>(samples.size()));
}

}  // namespace wakeline::radar
