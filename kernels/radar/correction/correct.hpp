#pragma once

#include <cstdint>
#include <span>

#include "common/compute/complex.hpp"
#include "common/compute/stream.hpp"

namespace wakeline::radar {

/// A complex gain over one block of samples. Its phase, in 2⁻³² cycles, and its size both change linearly.
struct GainRamp {
  std::uint32_t phase;
  std::uint32_t phase_step;
  float size;
  float size_step;

  WAKELINE_HOST_DEVICE Complex at(int i) const {
    return phasor(phase + phase_step * i) * (size + size_step * static_cast<float>(i));
  }
};

/// A gain that changes with time, in the back end's memory. Without ramps it is 1.
struct GainView {
  const GainRamp* ramps = nullptr;
  int block_bits = 10;

  WAKELINE_HOST_DEVICE int block() const { return 1 << block_bits; }
  WAKELINE_HOST_DEVICE GainRamp ramp(int n) const {
    return ramps != nullptr ? ramps[n >> block_bits] : GainRamp{0, 0, 1, 0};
  }
};

/// What is removed from a receiver's samples, besides their mean.
struct ReceiverErrors {
  Complex offset;        ///< The receiver's constant, less the mean.
  Complex image;         ///< The weight of the mirror image that unequal I and Q add.
  Complex final_offset;  ///< A constant that is removed last. It matches what the reference lost with its mean.
};

/// corrected = gain · (x − image · conj(x)) − final_offset − echoes, where x is the signal less its mean and offset.
struct CorrectStep {
  static constexpr bool is_batchable = true;
  const Complex* signal;
  const DoubleComplex* sum;  ///< The signal's mean is this over `summed`. It may be null.
  int summed;
  ReceiverErrors errors;
  GainView gain;
  const Complex* echoes;  ///< It may be null.
  std::span<Complex> corrected;

  WAKELINE_HOST_DEVICE Complex constant() const {
    return errors.offset + (sum != nullptr ? narrow(*sum) * (1 / static_cast<float>(summed)) : Complex{});
  }

  WAKELINE_HOST_DEVICE Complex balanced(const Complex& centred) const { return centred - errors.image * conj(centred); }

  WAKELINE_HOST_DEVICE void operator()(int n) const {
    Complex value = balanced(signal[n] - constant());
    if (gain.ramps != nullptr) value = value * gain.ramp(n).at(n & (gain.block() - 1));
    corrected[n] = value - errors.final_offset - (echoes != nullptr ? echoes[n] : Complex{});
  }
};

void run_on_cpu(const CorrectStep& step);
void run_on_gpu(const CorrectStep& step, Stream& stream);

struct ConjugateStep {
  static constexpr bool is_batchable = true;
  const Complex* signal;
  Complex* conjugate;

  WAKELINE_HOST_DEVICE void operator()(int n) const { conjugate[n] = conj(signal[n]); }
};

/// Adds what a fit has removed from `residual` to `removed`, and makes the fit's own residual the current one.
struct AdoptFitStep {
  static constexpr bool is_batchable = true;
  const Complex* fit_residual;
  Complex* residual;
  Complex* removed;

  WAKELINE_HOST_DEVICE void operator()(int n) const {
    removed[n] = removed[n] + residual[n] - fit_residual[n];
    residual[n] = fit_residual[n];
  }
};

}  // namespace wakeline::radar
