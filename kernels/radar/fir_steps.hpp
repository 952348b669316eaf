#pragma once

#include <type_traits>

#include "kernels/radar/fir.hpp"

namespace wakeline::radar {

/// The longest transform that one thread block does. Longer ones go through cuFFT, a group at a time.
inline constexpr int longest_fused_block = 16384;

/// How the GPU transforms a block: by one thread block, by one with half of the shared memory, or through cuFFT.
enum class FirTiling : std::uint8_t { fused, split, groups };

constexpr int fused_values_per_thread(int size) { return size == longest_fused_block ? 32 : 16; }

constexpr std::size_t fused_shared_bytes(int size, FirTiling tiling) {
  const std::size_t padded = size + size / fused_values_per_thread(size);
  return padded * (tiling == FirTiling::split ? sizeof(float) : sizeof(Complex));
}

/// The fastest way that fits a card's shared memory.
constexpr FirTiling fir_tiling(int size, std::size_t max_shared_bytes) {
  for (const FirTiling tiling : {FirTiling::fused, FirTiling::split}) {
    if (size <= longest_fused_block && fused_shared_bytes(size, tiling) <= max_shared_bytes) return tiling;
  }
  return FirTiling::groups;
}

template <class Sample>
struct FirStep {
  static constexpr bool real = std::is_same_v<Sample, float>;

  FirBlocks blocks;
  const Complex* response;  ///< The taps' spectrum, divided by its size.
  const Sample* input;
  int count;  ///< The number of input samples after the history.
  int skip;
  int decimation;
  Sample* output;
  std::span<Complex> group;
  const Fft* group_fft;
  int silence = 0;  ///< So many samples of the history are zeros that `input` leaves out.

  WAKELINE_HOST_DEVICE int span() const { return real ? blocks.granule() : blocks.advance(); }
  WAKELINE_HOST_DEVICE int transforms() const { return (count + span() - 1) / span(); }

  WAKELINE_HOST_DEVICE bool has_all_input(int transform) const {
    return transform * span() >= silence && (transform + 1) * span() <= count;
  }

  /// Whether a transform also keeps all of its output, so that it needs no checks.
  WAKELINE_HOST_DEVICE bool plain(int transform) const {
    return decimation == 1 && skip == 0 && has_all_input(transform);
  }

  template <bool Plain>
  WAKELINE_HOST_DEVICE Complex load(int transform, int i) const {
    const int at = transform * span() + i;
    if constexpr (real) {
      return {sample<Plain>(at), sample<Plain>(at + blocks.advance())};
    } else {
      return sample<Plain>(at);
    }
  }

  WAKELINE_HOST_DEVICE Complex filtered(const Complex& bin, int i) const { return conj(bin * response[i]); }

  /// `value` is element i of the transform of `filtered`, and i is past the history.
  template <bool Plain>
  WAKELINE_HOST_DEVICE void store(int transform, int i, const Complex& value) const {
    const int at = transform * span() + i - blocks.history;
    if constexpr (real) {
      keep<Plain>(at, value.re);
      keep<Plain>(at + blocks.advance(), -value.im);
    } else {
      keep<Plain>(at, conj(value));
    }
  }

 private:
  template <bool Plain>
  WAKELINE_HOST_DEVICE Sample sample(int at) const {
    return Plain || (at >= silence && at < blocks.history + count) ? input[at - silence] : Sample{};
  }

  template <bool Plain>
  WAKELINE_HOST_DEVICE void keep(int at, const Sample& value) const {
    if constexpr (Plain) {
      output[at] = value;
    } else if (at < count && at >= skip && (at - skip) % decimation == 0) {
      output[(at - skip) / decimation] = value;
    }
  }
};

template <class Sample>
void run_on_cpu(const FirStep<Sample>& step);
template <class Sample>
void run_on_gpu(const FirStep<Sample>& step, Stream& stream);

}  // namespace wakeline::radar
