#pragma once

#include <span>

#include "common/compute/fft.hpp"
#include "kernels/imaging/compression.hpp"

namespace wakeline::image {

/// One linear sweep of an FMCW radar.
struct Sweep {
  double start_hz;
  double rate_hz_per_s;   ///< It is negative for a falling sweep.
  double first_sample_s;  ///< This counts from the start of the sweep.
};

/// The finite beats of a sweep, whose mean is the receiver's offset.
struct BeatSum {
  DoubleComplex sum;
  double count;

  WAKELINE_HOST_DEVICE static BeatSum of(Complex beat) {
    return std::isfinite(beat.re + beat.im) ? BeatSum{widen(beat), 1} : BeatSum{};
  }
  WAKELINE_HOST_DEVICE BeatSum operator+(const BeatSum& other) const { return {sum + other.sum, count + other.count}; }
};

/// What the conversion of one sweep does to each value, before, between and after its two forward transforms.
struct SweepConversion {
  int samples;
  int padded;  ///< The length of the first transform.
  int lines;   ///< The length of the second transform.
  int guard;   ///< So many bins are taken as negative delays.
  bool is_conjugate;
  double rate_hz_per_s;
  double step_hz;
  double reference_turns;

  /// The samples go in by rising frequency, and all other positions are 0.
  WAKELINE_HOST_DEVICE int position_of(int sample) const {
    return rate_hz_per_s > 0 ? padded - samples + sample : samples - 1 - sample;
  }

  /// The forward transform of these values is the conjugate of the range profile, for the phase sign −1. A beat that is
  /// not finite is 0 once the offset is gone.
  WAKELINE_HOST_DEVICE Complex input(Complex beat, const BeatSum& all) const {
    if (BeatSum::of(beat).count == 0) return {};
    const Complex value = beat - narrow(all.sum * (1 / all.count));
    return is_conjugate ? value : conj(value);
  }

  /// Returns the echo at one delay, without its residual video phase.
  WAKELINE_HOST_DEVICE Complex echo(const Complex* transformed, int bin) const {
    const double delay_s = (bin - guard) / (lines * step_hz);
    return conj(transformed[bin < guard ? padded + bin - guard : bin - guard]) *
           imaging::phasor_of_turns(reference_turns - rate_hz_per_s * delay_s * delay_s / 2) *
           static_cast<float>((lines < padded ? 2.0 : 1.0) / samples);
  }

  /// The conversion of delays to the middle of the swath is a constant phase, and a change of sign from line to line.
  WAKELINE_HOST_DEVICE Complex output(const Complex* spectrum, int line) const {
    return (is_conjugate ? conj(spectrum[line]) : spectrum[line]) * (line % 2 == 0 ? 1.F : -1.F);
  }
};

/// Turns the beat signals of sweeps into pulses in frequency. It removes the residual video phase, and with it the skew
/// between near and far echoes. A point whose beat has amplitude 1 peaks at 1.
class Dechirped {
 public:
  /// `min_rate_hz_per_s` is the magnitude of the slowest sweep's rate.
  Dechirped(int samples, bool is_real, double sample_rate_hz, double min_rate_hz_per_s, double wave_speed_mps);

  /// The number of frequencies in a pulse.
  int lines() const { return lines_; }

  /// The antennas are those at the start of the sweep, and both move at the receiver's velocity.
  imaging::Pulse pulse(const Sweep& sweep, imaging::Antennas antennas) const;

  /// A `phase_sign` of +1 is for a mixer that gives the transmitted signal times the conjugate of the received one.
  SweepConversion conversion(const Sweep& sweep, int phase_sign) const;

  /// Converts one sweep on the calling thread.
  void convert(const Sweep& sweep, int phase_sign, std::span<const Complex> beat, std::span<Complex> lines) const;

 private:
  double middle_delay_s(const Sweep& sweep) const;
  double lowest_hz(const Sweep& sweep) const;
  double step_hz(const Sweep& sweep) const {
    return std::abs(sweep.rate_hz_per_s) * padded_ / (sample_rate_hz_ * lines_);
  }

  int samples_;
  int padded_;
  int lines_;
  double sample_rate_hz_;
  double wave_speed_mps_;
};

}  // namespace wakeline::image
