#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/geometry/taper.hpp"
#include "kernels/imaging/geometry.hpp"
#include "kernels/imaging/segment.hpp"

namespace wakeline::imaging {

using geometry::Taper;

enum class Domain : std::uint8_t { complex_time, real_time, frequency };

/// What a sensor's pulses have in common.
struct Signal {
  Domain domain = Domain::complex_time;
  int samples = 0;
  int phase_sign = -1;  ///< A delay t gives an echo exp(sign · 2πi·f·t).
  double wave_speed_mps = 0;
  /// The matched filter's replica, as samples in time. It may be empty.
  std::vector<std::complex<float>> waveform;
  /// Without a waveform, the part of the sampled band that the echoes fill, in cycles a sample. By default it is all.
  std::optional<std::array<double, 2>> occupied_band;
  /// It stands for `occupied_band` if earlier work on the stream finds that, and lies in the back end's memory.
  const std::array<double, 2>* pending_band = nullptr;

  bool operator==(const Signal&) const = default;

  /// The part of the sampled band that the waveform fills, in cycles a sample. Its edges are 6 dB down.
  std::array<double, 2> band() const;
};

/// The size of one pulse's samples, which are floats or pairs of floats.
inline std::size_t row_bytes(const Signal& signal) {
  return signal.samples * (signal.domain == Domain::real_time ? sizeof(float) : sizeof(Complex));
}

/// One row of samples. In time `first` and `step` are in seconds, and `reference` is the carrier. In frequency they are
/// in hertz, and `reference` is the delay that has been taken out.
struct Pulse {
  Antennas antennas;
  double first;
  double step;
  double reference;
  double weight = 1;
  /// How far the weights of the pulses before it, and half its own, exceed their count. An aperture's taper follows
  /// the sum of the weights.
  double lead = 0;
  double path_error_m = 0;  ///< Its echoes have come by paths that are so much longer than the antennas' positions say.

  /// Converts `drift` from a velocity to a fraction of the wave's speed, and makes `axis` and `along` unit vectors.
  void normalise(double wave_speed_mps) {
    antennas.drift = antennas.drift * (1 / wave_speed_mps);
    if (antennas.axis != Vec3{}) antennas.axis = unit(antennas.axis);
    if (antennas.along != Vec3{}) antennas.along = unit(across(antennas.along, antennas.axis));
  }
};

/// The sizes that pulses of one signal are compressed with. It allocates nothing.
struct RangeAxis {
  RangeAxis(const Signal& signal, int upsampling);

  CompressedPulse compressed(const Pulse& pulse) const;

  /// Returns a bin's frequency in the compressed echo, in cycles for each `fine` segments.
  WAKELINE_HOST_DEVICE int line_of(int bin) const {
    if (domain == Domain::complex_time) return 2 * bin < coarse ? bin : bin - coarse;
    return bin - coarse / (domain == Domain::real_time ? 4 : 2);
  }

  /// The highest frequency of a compressed echo, in cycles a segment.
  double top_frequency() const { return (domain == Domain::real_time ? 0.25 : 0.5) * coarse / fine; }

  Domain domain;
  int phase_sign;
  double wave_speed_mps;
  int samples;
  int coarse;  ///< The length of a pulse's spectrum.
  int fine;    ///< The length of the inverse transform.
  int bins;    ///< The number of range bins that are kept. A zero stands on either side of them.
  int segments;
};

/// Turns pulses into finely sampled range profiles: matched filter, taper and upsampling. A point of amplitude 1 peaks
/// at its pulse's weight.
class Compressor {
 public:
  Compressor(Backend backend, const Signal& signal, int upsampling, Taper taper);

  const RangeAxis& axis() const { return axis_; }

  /// How many pulses' segments to make at a time.
  static int max_pulses(const RangeAxis& axis, Backend backend);

  /// `samples` has a row for each weight. A sample that is not finite counts as 0.
  void compress(const float* samples, std::span<const float> weights, Segment* echoes, Stream& stream);

 private:
  Compressor(Backend backend, const RangeAxis& axis, const std::vector<Complex>& filter);

  RangeAxis axis_;
  int batch_;
  Buffer<Complex> filter_;
  Buffer<Complex> spectra_;
  Buffer<Complex> profiles_;
  std::optional<Fft> forward_;
  Fft back_;
  /// With a pending band, `filter_` is flat, and each call tapers it.
  const std::array<double, 2>* pending_band_ = nullptr;
  Taper pending_taper_;
  Buffer<Complex> tapered_filter_;
};

WAKELINE_HOST_DEVICE double cycles_per_sample(int bin, int size) {
  return static_cast<double>(2 * bin < size ? bin : bin - size) / size;
}

/// Returns where a frequency lies, from −1 at the band's lower edge to 1 at its upper.
WAKELINE_HOST_DEVICE float position_in_band(double frequency, const std::array<double, 2>& band) {
  return static_cast<float>((2 * frequency - band[0] - band[1]) / (band[1] - band[0]));
}

struct TaperFilter {
  const Complex* flat;
  int size;
  Taper taper;
  const std::array<double, 2>* band;
  Complex* tapered;

  WAKELINE_HOST_DEVICE void operator()(int bin) const {
    tapered[bin] = flat[bin] * taper(position_in_band(cycles_per_sample(bin, size), *band));
  }
};

WAKELINE_HOST_DEVICE Complex sample_at(const float* samples, bool is_real, std::size_t index) {
  return is_real ? Complex{samples[index], 0} : Complex{samples[2 * index], samples[2 * index + 1]};
}

/// Returns one of some real or complex samples. One that is not finite counts as 0.
WAKELINE_HOST_DEVICE Complex finite_sample(const float* samples, bool is_real, std::size_t index) {
  const Complex value = sample_at(samples, is_real, index);
  return std::isfinite(value.re + value.im) ? value : Complex{};
}

struct PadSamples {
  RangeAxis axis;
  const float* samples;
  Complex* rows;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int sample = index % axis.coarse;
    const std::size_t from = std::size_t{1} * (index / axis.coarse) * axis.samples + sample;
    rows[index] = sample < axis.samples ? finite_sample(samples, axis.domain == Domain::real_time, from) : Complex{};
  }
};

/// Filters each spectrum, and puts its middle at zero frequency of a longer one that is cleared.
struct SpreadSpectrum {
  RangeAxis axis;
  const Complex* spectra;
  const Complex* filter;
  const float* weights;
  Complex* rows;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int pulse = index / axis.coarse;
    const int bin = index % axis.coarse;
    int line = axis.line_of(bin);
    // A forward transform of mirrored lines is the inverse one.
    if (axis.domain != Domain::frequency || axis.phase_sign < 0) line = -line;
    rows[pulse * axis.fine + (line < 0 ? line + axis.fine : line)] = spectra[index] * filter[bin] * weights[pulse];
  }
};

/// A step that cuts some range profiles into segments.
struct CutSegments {
  RangeAxis axis;
  const Complex* rows;
  Segment* echoes;
  int pulses;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int pulse = index / axis.segments;
    const int segment = index - pulse * axis.segments;
    const Complex* const row = rows + std::ptrdiff_t{pulse} * axis.fine;
    if (segment == 0 || segment == axis.bins) {
      const Complex last = row[segment == 0 ? 0 : segment - 1];
      echoes[index] = Segment::of(last * 0.5F, last * (segment == 0 ? 1.F : -1.F), {});
      return;
    }
    // A profile is periodic, and has at least four bins.
    std::array<Complex, std::size_t{2} * Segment::reach> bins;
    for (int i = 0; i < 2 * Segment::reach; ++i) {
      const int bin = segment - Segment::reach + i;
      bins[i] = row[bin < 0 ? bin + axis.fine : bin >= axis.fine ? bin - axis.fine : bin];
    }
    echoes[index] = Segment::through(bins.data());
  }
};

void run_on_cpu(const CutSegments& step);
void run_on_gpu(const CutSegments& step, Stream& stream);

}  // namespace wakeline::imaging
