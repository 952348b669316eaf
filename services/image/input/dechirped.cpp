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

SweepConversion Dechirped::conversion(const Sweep& sweep, int phase_sign) const {
  return {samples_,       padded_,
          lines_,         lines_ / guard_divisor,
          phase_sign > 0, sweep.rate_hz_per_s,
          step_hz(sweep), lowest_hz(sweep) * middle_delay_s(sweep)};
}

void Dechirped::convert(const Sweep& sweep, int phase_sign, std::span<const Complex> beat,
                        std::span<Complex> lines) const {
  const SweepConversion own = conversion(sweep, phase_sign);
  const std::size_t half = std::bit_ceil<std::size_t>(padded_ + 8);
  Complex* const from = thread_scratch(2 * half);
  Complex* const to = from + half;
  BeatSum sum{};
  for (int sample = 0; sample < samples_; ++sample) sum = sum + BeatSum::of(beat[sample]);
  std::fill_n(from, padded_, Complex{});
  for (int sample = 0; sample < samples_; ++sample) from[own.position_of(sample)] = own.input(beat[sample], sum);
  HostFft{padded_}(from, to);
  for (int bin = 0; bin < lines_; ++bin) from[bin] = own.echo(to, bin);
  HostFft{lines_}(from, to);
  for (int line = 0; line < lines_; ++line) lines[line] = own.output(to, line);
}

}  // namespace wakeline::image
