#pragma once

#include <array>
#include <cmath>
#include <span>

#include "common/compute/buffer.hpp"
#include "common/compute/complex.hpp"
#include "common/compute/team.hpp"

namespace wakeline::radar {

/// resampled[n] = signal(first + n · (1 + stretch)), with zeros outside the signal.
/// A team forms one group of samples, which share the fraction of their positions.
struct ResampleStep {
  static constexpr bool is_batchable = true;
  static constexpr int taps = 32;
  static constexpr int fractions = 256;
  static constexpr int group = warp_threads;

  std::span<const Complex> signal;
  const float* weights;  ///< [fraction][tap], with a last row for a whole sample
  double first;
  double stretch;
  std::span<Complex> resampled;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int begin = index * group;
    const double shift = first + (begin + (group - 1) / 2.0) * stretch;
    const double whole = std::floor(shift);
    // Steps from one row to the next would put a tone on the clutter, within the map's lines for a slow drift.
    const auto position = static_cast<float>((shift - whole) * fractions);
    const int below = position < fractions ? static_cast<int>(position) : fractions - 1;
    const Row row{weights + std::ptrdiff_t{below} * taps, position - static_cast<float>(below)};
    const int start = begin + static_cast<int>(whole) - (taps / 2 - 1);
    const int size = static_cast<int>(signal.size());
    if (start >= 0 && start + group + taps <= size && begin + group <= static_cast<int>(resampled.size()))
      return filter_inside(row, signal.data() + start + Team::lane(), resampled.data() + begin + Team::lane());
    for (int i = Team::lane(); i < group && begin + i < static_cast<int>(resampled.size()); i += Team::size) {
      Complex sum{};
      for (int tap = 0; tap < taps; ++tap) {
        if (const int at = start + i + tap; at >= 0 && at < size) sum = sum + signal[at] * row[tap];
      }
      resampled[begin + i] = sum;
    }
  }

 private:
  struct Row {
    const float* below;
    float fraction;

    WAKELINE_HOST_DEVICE float operator[](int tap) const {
      return below[tap] + (below[tap + taps] - below[tap]) * fraction;
    }
  };

  /// A thread has one sample on the GPU, and the whole group on the CPU, whose vectors take the parts as they lie.
  WAKELINE_HOST_DEVICE static void filter_inside(const Row row, const Complex* from, Complex* to) {
    constexpr int parts = 2 * group / Team::size;
    std::array<float, parts> sums{};
    for (int tap = 0; tap < taps; ++tap) {
      const auto* const values = reinterpret_cast<const float*>(from + tap);
      const float weight = row[tap];
      for (int i = 0; i < parts; ++i) sums[i] += values[i] * weight;
    }
    for (int i = 0; i < parts; ++i) reinterpret_cast<float*>(to)[i] = sums[i];
  }
};

/// Reads a signal between its samples, at a rate that differs from its own by up to 0.1%.
class Resampler {
 public:
  enum class Band : std::uint8_t {
    whole,
    /// This drops the outer eighth of the band. A cheap receiver has aliases there, which no interpolation can move.
    inner
  };

  Resampler(Backend backend, Band band);

  void resample(std::span<const Complex> signal, double first, double stretch, std::span<Complex> resampled,
                Stream& stream) const;

 private:
  Buffer<float> weights_;
};

}  // namespace wakeline::radar
