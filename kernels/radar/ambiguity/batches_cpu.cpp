#include <algorithm>

#include "common/compute/fft.hpp"
#include "kernels/radar/ambiguity/doppler_grid.hpp"

namespace wakeline::radar {
namespace {

void transform_with_history(const Batch& batch, const Complex* signal, const HostFft& fft, Complex* scratch,
                            Complex* spectrum) {
  const int silent = std::clamp(batch.earliest, 0, batch.length);
  const int history = std::max(0, -batch.earliest);
  Complex* const end = scratch + batch.fft_size;
  Complex* const own = std::fill_n(scratch, silent, Complex{});
  std::fill(std::copy_n(signal + batch.start + silent, batch.length - silent, own), end - history, Complex{});
  std::copy_n(signal + batch.start - history, history, end - history);
  fft(scratch, spectrum);
}

/// Correlates the values, which it replaces by the conjugate lags times the transform's size.
WAKELINE_HOST_DEVICE void correlate(Complex* __restrict values, const Complex* __restrict reference,
                                    Complex* __restrict spectrum, const Batch& batch, const HostFft& fft) {
  std::fill(values + batch.length, values + batch.fft_size, Complex{});
  fft(values, spectrum);
  for (int i = 0; i < batch.fft_size; ++i) spectrum[i] = conj(spectrum[i]) * reference[i];
  fft(spectrum, values);
}

WAKELINE_VECTORISED void correlate_batch(const CorrelateStep step, int index, const HostFft& fft) {
  const Batch batch(step.batches, index, step.delays);
  const std::size_t size = batch.fft_size;
  Complex* const values = thread_scratch(3 * size);
  Complex* const reference = values + size;
  transform_with_history(batch, step.reference, fft, values, reference);
  const float scale = 1 / static_cast<float>(size);
  for (int signal = 0; signal < 2; ++signal) {
    std::copy_n((signal == 0 ? step.first : step.second) + batch.start, batch.length, values);
    correlate(values, reference, reference + size, batch, fft);
    Complex* __restrict const row = step.row(index, signal);
    for (int d = 0; d < step.delays; ++d) row[d] = conj(values[d]) * scale;
  }
}

WAKELINE_VECTORISED void grid_batch(const GridStep step, int index, const HostFft& fft) {
  const std::size_t size = step.batches.fft_size;
  Complex* const values = thread_scratch(4 * size);
  Complex* const reference = values + size;
  float* const weights = &values[3 * size].re;
  Complex* __restrict const row = step.lags + std::ptrdiff_t{index} * step.delays;
  std::fill_n(row, step.delays, Complex{});
  const float scale = 1 / static_cast<float>(size);
  for (int number = 0; number < step.laps(index); ++number) {
    const GridStep::Lap lap = step.lap(index, number);
    const int start = lap.batch.start;
    const int length = lap.batch.length;
    transform_with_history(lap.batch, step.reference, fft, values, reference);
    if (step.length == 0) {
      std::fill_n(weights, length, 1.F);
    } else {
      for (int i = 0; i < length; ++i) weights[i] = step.window(lap, i);
    }
    if (step.taper != nullptr) {
      for (int i = 0; i < length; ++i) weights[i] *= step.taper[start + i];
    }
    for (int i = 0; i < length; ++i) values[i] = step.signal[start + i] * weights[i];
    correlate(values, reference, reference + size, lap.batch, fft);
    for (int d = 0; d < step.delays; ++d) row[d] = row[d] + conj(values[d]) * scale;
  }
}

WAKELINE_VECTORISED void subtract_batch(const SubtractStep step, int index, const HostFft& fft) {
  const Batch batch(step.batches, index, step.taps);
  const std::size_t size = batch.fft_size;
  Complex* __restrict const values = thread_scratch(3 * size);
  Complex* __restrict const reference = values + size;
  Complex* __restrict const response = values + 2 * size;
  transform_with_history(batch, step.reference, fft, values, reference);
  for (int i = 0; i < batch.fft_size; ++i) values[i] = step.weight(index, i);
  fft(values, response);
  for (std::size_t i = 0; i < size; ++i) response[i] = conj(response[i] * reference[i]);
  fft(response, values);
  for (int i = 0; i < batch.length; ++i)
    step.residual[batch.start + i] = step.signal[batch.start + i] - conj(values[i]);
}

}  // namespace

void run_on_cpu(const CorrelateStep& step) {
  const HostFft fft(step.batches.fft_size);
#pragma omp parallel for schedule(dynamic, 4)
  for (int batch = 0; batch < step.batches.count; ++batch) correlate_batch(step, batch, fft);
}

void run_on_cpu(const GridStep& step) {
  const HostFft fft(step.batches.fft_size);
#pragma omp parallel for schedule(dynamic, 4)
  for (int batch = 0; batch < step.batches.count; ++batch) grid_batch(step, batch, fft);
}

void run_on_cpu(const SubtractStep& step) {
  const HostFft fft(step.batches.fft_size);
#pragma omp parallel for schedule(dynamic, 4)
  for (int batch = 0; batch < step.batches.count; ++batch) subtract_batch(step, batch, fft);
}

}  // namespace wakeline::radar
