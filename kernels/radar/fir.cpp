#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "common/compute/gpu.hpp"
#include "kernels/radar/fir_steps.hpp"

namespace wakeline::radar {

constexpr double stop_band_db = 82;

FirBlocks FirBlocks::for_taps(std::size_t taps) {
  if (taps < 1 || taps > most_taps) throw std::invalid_argument("a filter has 1 to 65,536 taps");
  const std::size_t size = taps <= longest_fused_block / 2
                               ? std::clamp<std::size_t>(std::bit_ceil(8 * taps), 1024, longest_fused_block)
                               : std::bit_ceil(4 * taps);
  // A history of whole cache lines keeps every block's loads and stores aligned.
  return {static_cast<int>(size), static_cast<int>((taps + 30) / 32 * 32)};
}

FirFilter::FirFilter(Backend backend, std::span<const Complex> taps, int decimation)
    : blocks_(FirBlocks::for_taps(taps.size())), decimation_(decimation) {
  const int size = blocks_.size;
  std::vector<Complex> response(size);
  std::ranges::transform(taps, response.begin(), [&](Complex tap) { return tap * (1 / static_cast<float>(size)); });
  Stream host(Backend::cpu);
  Fft(Backend::cpu, size, 1, Fft::Along::rows)(response.data(), host);
  response_ = upload(backend, response);

  if (backend == Backend::cuda && fir_tiling(size, gpu::max_shared_bytes()) == FirTiling::groups) {
    constexpr int values_in_cache = 1 << 21;
    group_ = {backend, values_in_cache};
    group_fft_ = std::make_unique<Fft>(backend, size, values_in_cache / size, Fft::Along::rows);
  }
}

std::size_t FirFilter::output_size(std::size_t count, int skip) const {
  return count > static_cast<std::size_t>(skip) ? (count - skip - 1) / decimation_ + 1 : 0;
}

template <class Sample>
void FirFilter::convolve(std::span<const Sample> input, int skip, std::span<Sample> output, Stream& stream,
                         int silence) {
  const std::size_t count = input.size() + silence - blocks_.history;
  if (silence < 0 || silence > blocks_.history || count > 1U << 30 || output.size() != output_size(count, skip)) {
    throw std::invalid_argument("a filter needs its history, at most 2^30 samples, and an output of output_size()");
  }
  stream.run(FirStep<Sample>{blocks_, response_.data(), input.data(), static_cast<int>(count), skip, decimation_,
                             output.data(), group_.span(), group_fft_.get(), silence});
}

void FirFilter::apply(std::span<const float> input, int skip, std::span<float> output, Stream& stream, int silence) {
  convolve(input, skip, output, stream, silence);
}

void FirFilter::apply(std::span<const Complex> input, int skip, std::span<Complex> output, Stream& stream,
                      int silence) {
  convolve(input, skip, output, stream, silence);
}

double low_pass_taps(double transition) {
  /// This is Kaiser's estimate.
  const double order = (stop_band_db - 7.95) / (2.285 * 2 * std::numbers::pi * transition);
  return 2 * std::ceil(order / 2) + 1;
}

std::vector<Complex> design_low_pass(double cutoff, double transition) {
  const int half = static_cast<int>(low_pass_taps(transition)) / 2;
  const double beta = 0.1102 * (stop_band_db - 8.7);
  std::vector<double> shape;
  double gain = 0;
  for (int n = -half; n <= half; ++n) {
    const double angle = 2 * std::numbers::pi * cutoff * n;
    const double position = static_cast<double>(n) / half;
    shape.push_back((n == 0 ? 1 : std::sin(angle) / angle) *
                    std::cyl_bessel_i(0, beta * std::sqrt(1 - position * position)));
    gain += shape.back();
  }
  std::vector<Complex> taps(shape.size());
  std::ranges::transform(shape, taps.begin(), [&](double tap) { return narrow({tap / gain, 0}); });
  return taps;
}

}  // namespace wakeline::radar
