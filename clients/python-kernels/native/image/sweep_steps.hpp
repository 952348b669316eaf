#pragma once

#include "common/compute/team.hpp"
#include "services/image/input/dechirped.hpp"

/// The steps that convert a batch of FMCW sweeps, before, between and after its two transforms.
namespace wakeline::python {

struct SweepRow {
  image::SweepConversion conversion;
  std::int64_t row;
};

/// Writes each sweep's beats without their mean, with a team for each. `padded` has been cleared.
struct LoadBeatsStep {
  const SweepRow* sweeps;
  const float* beats;
  bool is_real;
  Complex* padded;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const SweepRow sweep = sweeps[index];
    const image::SweepConversion& own = sweep.conversion;
    const auto beat = [&](int sample) { return imaging::sample_at(beats, is_real, sweep.row * own.samples + sample); };
    image::BeatSum sum{};
    Team::each(0, own.samples, [&](int sample) { sum = sum + image::BeatSum::of(beat(sample)); });
    sum = Team::sum(sum);
    Team::each(0, own.samples, [&](int sample) {
      padded[index * own.padded + own.position_of(sample)] = own.input(beat(sample), sum);
    });
  }
};

struct DeskewStep {
  const SweepRow* sweeps;
  int lines;
  const Complex* transformed;
  Complex* echoes;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const std::ptrdiff_t sweep = index / lines;
    const image::SweepConversion& own = sweeps[sweep].conversion;
    echoes[index] = own.echo(transformed + sweep * own.padded, index % lines);
  }
};

struct StoreLinesStep {
  const SweepRow* sweeps;
  int lines;
  const Complex* spectra;
  Complex* pulses;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const SweepRow& sweep = sweeps[index / lines];
    const int line = index % lines;
    pulses[sweep.row * lines + line] = sweep.conversion.output(spectra + (index - line), line);
  }
};

}  // namespace wakeline::python
