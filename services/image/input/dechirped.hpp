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
  void convert(const Sweep& sweep, int phase_sign, std::span<const Complex> beat, std::span<Complex> lines) const;

 private:
  /// Returns the echo at each delay, for the phase sign −1. It lies in the later half of the thread's scratch.
  std::span<Complex> profile(const Sweep& sweep, bool conjugate, std::span<const Complex> beat) const;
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
