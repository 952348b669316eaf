#pragma once

#include "kernels/imaging/autofocus/rows.hpp"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/formation/imager.hpp"
#include "kernels/imaging/pixel.hpp"

namespace wakeline::imaging {

/// A point whose echoes are read at a path that is longer by `offset_m`.
struct Probe {
  Vec3 point;
  double offset_m = 0;
};

/// Finds what each pulse gives to each of some probes, with no weight and no taper over the aperture.
class ContributionReader {
 public:
  ContributionReader(Backend backend, const ImagerSettings& settings, const std::vector<Probe>& probes);

  /// Appends a value for each of the view's pulses to each probe's row.
  void read(const PulsesView& view, Rows& rows);

 private:
  ImagerSettings settings_;
  Buffer<Probe> probes_;
  std::optional<Signal> signal_;
  std::optional<Compressor> compressor_;
  Buffer<std::byte> samples_;
  Buffer<float> weights_;
  Buffer<CompressedPulse> pulses_;
  Buffer<Segment> echoes_;
  Buffer<Complex> values_;
  Stream stream_;
};

/// Runs for each probe and pulse.
struct ReadContributions {
  PulseList list;
  Illumination illumination;
  const Probe* probes;
  Complex* values;  ///< [probe][pulse]

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Probe& probe = probes[index / list.count];
    const int pulse = index % list.count;
    CompressedPulse shifted = list.pulses[pulse];
    shifted.first_m -= probe.offset_m;
    const EchoLookup lookup =
        read_exactly<Expansion::exact>(shifted, list.segments, illumination.near(probe.point), probe.point);
    values[index] = list.echoes[pulse * list.segments + lookup.segment].at(lookup.along) * lookup.phase_factor;
  }
};

}  // namespace wakeline::imaging
