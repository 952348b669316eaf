#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"

namespace wakeline::radar {

inline constexpr int most_taps = 65536;

/// How a filter cuts its input for overlap-save. It is the same on both back ends.
struct FirBlocks {
  int size;     ///< The length of the transform.
  int history;  ///< Samples that must come before the first one to be filtered.

  static FirBlocks for_taps(std::size_t taps);
  constexpr int advance() const { return size - history; }

  /// A stream cut at multiples of this is filtered to the same bytes as the whole; cut elsewhere, to rounding.
  /// It is two blocks because real samples travel in pairs, as the two parts of one complex block.
  constexpr int granule() const { return 2 * advance(); }
};

/// Causal convolution, with decimation.
class FirFilter {
 public:
  FirFilter(Backend backend, std::span<const Complex> taps, int decimation);

  const FirBlocks& blocks() const { return blocks_; }

  /// How many of `count` samples are kept, if the first to be kept is number `skip`.
  std::size_t output_size(std::size_t count, int skip) const;

  /// `input` is `blocks().history` earlier samples, then those to filter. Real samples need real taps.
  /// At a stream's start, `input` may leave out the first `silence` of the earlier samples, which then count as zeros.
  void apply(std::span<const float> input, int skip, std::span<float> output, Stream& stream, int silence = 0);
  void apply(std::span<const Complex> input, int skip, std::span<Complex> output, Stream& stream, int silence = 0);

 private:
  template <class Sample>
  void convolve(std::span<const Sample> input, int skip, std::span<Sample> output, Stream& stream, int silence);

  FirBlocks blocks_;
  int decimation_;
  Buffer<Complex> response_;
  Buffer<Complex> group_;
  std::unique_ptr<Fft> group_fft_;
};

/// A Kaiser-window low-pass filter with a gain of 1 and a stop band 80 dB down. Both arguments are in cycles a sample;
/// the gain is one half at `cutoff`, in the middle of the transition.
std::vector<Complex> design_low_pass(double cutoff, double transition);

/// Returns the number of taps that `design_low_pass` gives for a transition.
double low_pass_taps(double transition);

}  // namespace wakeline::radar
