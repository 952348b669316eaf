#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <optional>

#include "kernels/radar/ambiguity/batches.hpp"

namespace wakeline::radar {

/// Overlapping batches under a Kaiser-Bessel window, whose starts are spread evenly over an interval.
///
/// A transform across plain batches ignores the Doppler phase inside each. A window that is a few batches wide makes up
/// for it, apart from a known gain for each line and aliases from beyond the map. That is the gridding of a non-uniform
/// FFT (Beatty, Nishimura and Pauly, "Rapid gridding reconstruction with a minimal oversampling ratio", 2005).
struct DopplerGrid {
  /// The window's power series has so many terms, which is exact in floats up to `max_beta`.
  static constexpr int window_terms = 20;
  static constexpr double max_beta = 16;

  Batches batches;
  /// The window covers so many samples. It is 0 for a map of one line, whose batches need neither window nor overlap.
  double window_samples;
  double beta;

  /// Returns the narrowest grid of `count` batches whose aliases are under `error` on every line, if there is one.
  static std::optional<DopplerGrid> for_lines(int samples, int count, int highest_line, double error);

  /// The number of samples in the longest batch.
  int batch_samples() const;

  /// The factor by which a line of the transform across the batches differs from the map's.
  std::complex<double> gain(int line) const;
};

/// lags[batch][d] = Σₙ window(n − the batch's start) · taper[n] · signal[n] · conj(reference[n − d]).
/// A batch that passes the interval's end goes on at its start, since the lines are periodic over the interval.
struct GridStep {
  Batches batches;
  int length;  ///< The batches' samples, or 0 if each ends where the next one starts.
  float abscissa_step;
  std::array<float, DopplerGrid::window_terms> coefficients;
  int delays;
  /// This points to the interval's first sample. It is read from the index `first_reference` on, and is zero before.
  const Complex* reference;
  int first_reference;
  const Complex* signal;
  const float* taper;  ///< The weights of a WindowTable, which may be null.
  Complex* lags;

  static GridStep on(const DopplerGrid& grid, int delays);

  /// The samples of a batch that lie in one lap of the interval, and the window's abscissa at the first of them.
  struct Lap {
    Batch batch;
    float abscissa;
  };

  WAKELINE_HOST_DEVICE Batch after_silence(Batch batch) const {
    batch.earliest = std::max(batch.earliest, first_reference - batch.start);
    return batch;
  }

  WAKELINE_HOST_DEVICE int laps(int index) const {
    return length == 0 ? 1 : (batches.start(index) + length - 1) / batches.samples + 1;
  }

  WAKELINE_HOST_DEVICE Lap lap(int index, int number) const {
    Batch batch(batches, index, delays);
    if (length == 0) return {after_silence(batch), 0};
    const auto late =
        static_cast<float>(std::int64_t{batch.start} * batches.count - std::int64_t{index} * batches.samples);
    const int first = batch.start - number * batches.samples;
    batch.start = first < 0 ? 0 : first;
    batch.length = (first + length < batches.samples ? first + length : batches.samples) - batch.start;
    return {after_silence(batch),
            (late / static_cast<float>(batches.count) + static_cast<float>(batch.start - first)) * abscissa_step - 1};
  }

  /// Returns (I₀(β·√(1 − x²)) − 1) / I₀(β) at sample `i` of a lap. No term is negative, so nothing cancels.
  WAKELINE_HOST_DEVICE float window(const Lap& lap, int i) const {
    const float x = lap.abscissa + static_cast<float>(i) * abscissa_step;
    // This is max(1 − x², 0) without a branch, which would keep the CPU's loop from being vectorised.
    const float rest = 0.5F * (1 - x * x + std::fabs(1 - x * x));
    float sum = coefficients[DopplerGrid::window_terms - 1];
#ifndef __CUDACC__
#pragma GCC unroll 32
#endif
    for (int term = DopplerGrid::window_terms - 2; term >= 0; --term) sum = sum * rest + coefficients[term];
    return sum * rest;
  }
};

void run_on_cpu(const GridStep& step);
void run_on_gpu(const GridStep& step, Stream& stream);

}  // namespace wakeline::radar
