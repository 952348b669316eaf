#include "kernels/radar/clutter/clutter.hpp"

#include <stdexcept>

#include "kernels/radar/clutter/clutter_steps.hpp"

namespace wakeline::radar {
namespace {

/// Runs of batches save three transforms in ten. They need a long interval, to leave a GPU enough blocks, and long
/// segments, which are rounded up to whole runs.
int run_length_for(const ClutterSettings& settings) {
  constexpr int min_samples = 1 << 19;
  constexpr int min_segment_samples = 1 << 18;
  return settings.samples >= min_samples && settings.samples / min_segment_samples >= settings.segments ? 4 : 1;
}

/// Every segment is a whole number of runs.
Batches cheapest_batches(const ClutterSettings& settings, int run_length) {
  if (settings.taps < 1 || settings.taps > max_clutter_taps || settings.segments < 1 || settings.samples < 1) {
    throw std::invalid_argument("clutter cancellation needs samples, a segment and 1 to 4096 taps");
  }
  Batches best{};
  for (int size = longest_batch_fft; size >= shortest_batch_fft && size > settings.taps; size /= 2) {
    const int multiple = settings.segments * run_length;
    const int count = ((Batches::fewest(settings.samples, settings.taps, size) - 1) / multiple + 1) * multiple;
    const Batches batches{settings.samples, count, size};
    if (best.count == 0 || batches.cost() < best.cost()) best = batches;
  }
  return best;
}

}  // namespace

ClutterCanceller::ClutterCanceller(Backend backend, const ClutterSettings& settings)
    : settings_(settings),
      run_length_(run_length_for(settings)),
      batches_(cheapest_batches(settings, run_length_)),
      lags_(backend, std::size_t{2} * batches_.count / run_length_ * settings.taps),
      sums_(backend, std::size_t{2} * settings.segments * settings.taps),
      weights_(backend, sums_.size() / 2) {
  if (backend == Backend::cuda && run_length_ > 1)
    spectra_ = {backend, std::size_t{2} * batches_.count / run_length_ * batches_.fft_size};
  if (backend == Backend::cuda && settings.taps > max_block_taps)
    workspace_ = {backend, SchurState::values(settings.taps) * 2 * settings.segments};
}

void ClutterCanceller::cancel(std::span<const Complex> reference, std::span<const Complex> surveillance,
                              std::span<Complex> residual, Stream& stream) {
  const auto [samples, taps, segments, loading] = settings_;
  if (std::ssize(surveillance) != samples || std::ssize(residual) != samples ||
      std::ssize(reference) != samples + taps - 1) {
    throw std::invalid_argument("the signals differ in size from the clutter canceller's settings");
  }
  const Complex* const start = reference.data() + (taps - 1);
  const int runs_per_segment = batches_.count / run_length_ / segments;
  stream.run(
      CorrelateStep{batches_, run_length_, taps, start, start, surveillance.data(), lags_.data(), spectra_.data()});
  stream.run(SumBatchesStep{segments, runs_per_segment, 2 * taps, lags_.data(), sums_.data()});
  stream.run(SolveStep{{samples, segments, 0}, taps, loading, start, sums_.data(), weights_.data(), workspace_.data()});
  subtract(reference.data(), surveillance.data(), residual.data(), stream);
}

void ClutterCanceller::subtract(const Complex* reference, const Complex* signal, Complex* residual, Stream& stream) {
  stream.run(SubtractStep{batches_, run_length_, batches_.count / settings_.segments, settings_.taps, weights_.data(),
                          reference + (settings_.taps - 1), signal, residual});
}

}  // namespace wakeline::radar
