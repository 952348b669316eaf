#pragma once

#include <complex>
#include <span>
#include <vector>

#include "common/compute/complex.hpp"

/// Test signals, and each operation as its definition reads, in doubles.
namespace wakeline::reference {

using Exact = std::complex<double>;
using Signal = std::vector<Complex>;

inline Exact exact(const Complex& value) { return {value.re, value.im}; }
inline Exact exact(float value) { return value; }
inline Complex rounded(Exact value) { return narrow({value.real(), value.imag()}); }

/// Gaussian, of power 1.
Signal noise(std::size_t count, unsigned seed);

std::vector<float> real_parts(const Signal& signal);

/// Noise in a band of this share of the rate, over a floor 50 dB down: as ill-conditioned as real FM.
Signal narrow_noise(std::size_t count, double band, unsigned seed);

struct Echo {
  double delay;  ///< In samples; a fraction is interpolated.
  double line;   ///< Doppler, in cycles over the whole surveillance signal.
  double level_db;
};

/// Adds an echo of `reference`, whose sample `history` is at the time of the first surveillance sample.
void add_echo(Signal& surveillance, const Signal& reference, int history, const Echo& echo);

/// The signal as a receiver with a faster clock and another carrier hears it, in samples and cycles a sample. The
/// middle sample stays where it is, and the result has `margin` more samples at each end.
Signal drifting(const Signal& signal, double carrier, double clock, int margin);

/// Turns the phase by a random walk, with steps of so many radians.
Signal wandering(Signal signal, double step, unsigned seed);

/// Makes Q stronger than I, and lean towards it.
Signal unbalanced(Signal signal, double gain_db, double phase_deg);

/// Σₖ taps[k] · input[at − k], for float or Complex samples.
template <class Sample>
Exact convolution_at(const std::vector<Sample>& input, const Signal& taps, std::size_t at);

/// One Doppler line of the ambiguity map, at every `step`-th delay. `reference` has `delays − 1` samples of history.
std::vector<Exact> ambiguity_line(const Signal& reference, const Signal& surveillance, int line, bool hann,
                                  int step = 1);

/// What is left of `surveillance` after a least-squares fit, by Gram-Schmidt. `reference` has the taps' history.
std::vector<Exact> least_squares_residual(std::span<const Complex> reference, std::span<const Complex> surveillance);

double mean_power(std::span<const Complex> signal);

/// ‖got − wanted‖ / ‖wanted‖, over every `step`-th of `got`.
template <class Sample>
double relative_error(const Sample* got, const std::vector<Exact>& wanted, int step = 1) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    error += std::norm(exact(got[i * step]) - wanted[i]);
    size += std::norm(wanted[i]);
  }
  return std::sqrt(error / size);
}

}  // namespace wakeline::reference
