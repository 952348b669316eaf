#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/radar/energy.hpp"

namespace wakeline::radar {

struct OffsetEstimate {
  std::optional<int>
      offset;            ///< Samples by which the surveillance channel is late; none if the channels are unrelated.
  bool swapped = false;  ///< The echoes come before the direct signal.
  bool moved = false;    ///< The current offset is far worse than this one.
};

/// Finds the offset between two channels from a few short stretches, or probes, so its cost does not grow with an
/// interval.
class OffsetFinder {
 public:
  /// `span` is the length over which the probes will be spread.
  OffsetFinder(Backend backend, int max_offset, int span);

  int probes() const { return probes_; }

  /// Of a probe's reference samples. Its surveillance samples start `max_offset` earlier and end as much later.
  int probe_length() const { return length_; }

  /// Where the caller puts a probe's samples before each `find`, in the back end's memory.
  std::span<Complex> reference(int probe);
  std::span<Complex> surveillance(int probe);

  /// Waits for the result. `current` is kept while it is nearly as good as the best, so that a direct signal
  /// between two samples does not make the offset flicker.
  OffsetEstimate find(std::optional<int> current, Stream& stream);

 private:
  int max_offset_;
  int size_;
  int length_;
  int probes_;
  Buffer<Complex> samples_;
  Buffer<Complex> correlations_;
  Buffer<Complex> host_correlations_;
  Buffer<Energies> energies_;
  EnergyMeter meter_;
  Fft forward_;
  Fft inverse_;
};

/// Sums the probes' cross spectra, conjugated for the way back. The first row is whitened, which sharpens FM's
/// broad peak and silences carriers; the second is plain, because whitening mirrors each echo to the early side.
struct CrossSpectrumStep {
  int size;
  int probes;
  const Complex* spectra;  ///< [channel][probe][bin]
  const Energies* energies;
  Complex* rows;

  WAKELINE_HOST_DEVICE void operator()(int bin) const {
    const double product = energies->reference * energies->surveillance;
    const float scale = product > 1e-70 ? static_cast<float>(1 / std::sqrt(product)) : 0;
    Complex sum{};
    for (int probe = 0; probe < probes; ++probe) {
      sum = multiply_add(conj(spectra[(probes + probe) * size + bin]) * scale, spectra[probe * size + bin], sum);
    }
    constexpr float empty_band = 0.01F;  // Of the mean: what is weaker is not raised.
    rows[bin] = sum * (1 / (std::sqrt(norm(sum)) + empty_band));
    rows[size + bin] = sum;
  }
};

void run_on_cpu(const CrossSpectrumStep& step);
void run_on_gpu(const CrossSpectrumStep& step, Stream& stream);

}  // namespace wakeline::radar
