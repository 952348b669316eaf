#include "services/image/input/dechirped.hpp"

#include <algorithm>
#include <bit>

namespace wakeline::image {
namespace {

using geometry::Vec3;

/// The transform is circular. A sixteenth of it is taken as negative delays, so that the leakage between the antennas
/// does not show at the farthest ranges.
constexpr int guard_divisor = 16;

}  // namespace

Dechirped::Dechirped(int samples, bool is_real, double sample_rate_hz, double min_rate_hz_per_s, double wave_speed_mps)
    : samples_(samples),
      // The padding leaves space for the echo of the longest delay to move by its skew.
      padded_(samples + static_cast<int>(std::min<double>(
                            samples, sample_rate_hz * sample_rate_hz / min_rate_hz_per_s / (is_real ? 2 : 1)))),
      lines_(is_real ? padded_ / 2 : padded_),
      sample_rate_hz_(sample_rate_hz),
      wave_speed_mps_(wave_speed_mps) {}

double Dechirped::lowest_hz(const Sweep& sweep) const {
  // Removing the skew moves an echo to earlier samples, so the padding comes before the first.
  const int sample = sweep.rate_hz_per_s > 0 ? samples_ - padded_ : samples_ - 1;
  return sweep.start_hz + sweep.rate_hz_per_s * (sweep.first_sample_s + sample / sample_rate_hz_);
}

imaging::Pulse Dechirped::pulse(const Sweep& sweep, imaging::Antennas antennas) const {
  const double middle_s = sweep.first_sample_s + (samples_ - 1) / 2.0 / sample_rate_hz_;
  const Vec3 velocity_mps = antennas.drift * wave_speed_mps_;
  antennas.tx = antennas.tx + velocity_mps * middle_s;
  antennas.rx = antennas.rx + velocity_mps * middle_s;
  antennas.coupling_m = velocity_mps * (2 * (sweep.start_hz / sweep.rate_hz_per_s + middle_s));
  return {antennas, lowest_hz(sweep), step_hz(sweep), middle_delay_s(sweep)};
}

double Dechirped::middle_delay_s(const Sweep& sweep) const {
  const int guard = lines_ / guard_divisor;
  return (lines_ / 2.0 - guard) / (lines_ * step_hz(sweep));
}

std::span<Complex> Dechirped::profile(const Sweep& sweep, bool conjugate, std::span<const Complex> beat) const {
  const std::size_t half = std::bit_ceil<std::size_t>(padded_ + 8);
  const std::span scratch(thread_scratch(2 * half), 2 * half);
  std::ranges::fill(scratch, Complex{});
  const auto finite = [](const Complex& value) { return std::isfinite(value.re + value.im) ? value : Complex{}; };
  DoubleComplex sum{};
  for (const Complex& value : beat) sum = sum + widen(finite(value));
  const Complex offset = narrow(sum * (1.0 / samples_));
  // The samples go in by rising frequency. The forward transform of their conjugates is the conjugate of the profile.
  for (int sample = 0; sample < samples_; ++sample) {
    const Complex value = finite(beat[sample]) - offset;
    scratch[sweep.rate_hz_per_s > 0 ? padded_ - samples_ + sample : samples_ - 1 - sample] =
        conjugate ? value : conj(value);
  }
  const std::span echoes = scratch.subspan(half, padded_);
  const HostFft transform(padded_);
  transform(scratch.data(), echoes.data());
  for (Complex& echo : echoes) echo = conj(echo);
  return echoes;
}

void Dechirped::convert(const Sweep& sweep, int phase_sign, std::span<const Complex> beat,
                        std::span<Complex> lines) const {
  const bool is_real = lines_ < padded_;
  const std::span echoes = profile(sweep, phase_sign > 0, beat);
  const int guard = lines_ / guard_divisor;
  std::ranges::rotate(echoes, echoes.end() - guard);
  // The conversion of delays to the middle of the swath is a constant phase, and a change of sign from line to line.
  const double reference_turns = lowest_hz(sweep) * middle_delay_s(sweep);
  const auto scale = static_cast<float>((is_real ? 2.0 : 1.0) / samples_);
  for (int bin = 0; bin < lines_; ++bin) {
    const double delay_s = (bin - guard) / (lines_ * step_hz(sweep));
    echoes[bin] =
        echoes[bin] * imaging::phasor_of_turns(reference_turns - sweep.rate_hz_per_s * delay_s * delay_s / 2) * scale;
  }
  Complex* const spectrum = thread_scratch(lines_);
  const HostFft transform(lines_);
  transform(echoes.data(), spectrum);
  for (int line = 0; line < lines_; ++line)
    lines[line] = (phase_sign > 0 ? conj(spectrum[line]) : spectrum[line]) * (line % 2 == 0 ? 1.F : -1.F);
}

}  // namespace wakeline::image
