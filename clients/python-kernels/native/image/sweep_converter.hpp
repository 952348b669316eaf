#pragma once

#include <optional>

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/image/sweep_steps.hpp"
#include "kernels/imaging/upload.hpp"

namespace wakeline::python {

/// Turns the beats of FMCW sweeps into pulses in frequency, where they lie. It waits only to plan for a new length.
class SweepConverter {
 public:
  /// The result has a row for each of `beats`, of which only those of `sweeps` are written. It is valid until the next.
  const Complex* convert(const Rows& beats, std::span<const SweepRow> sweeps, Stream& stream);

 private:
  struct Batch {
    Batch(Backend backend, const image::SweepConversion& conversion);

    int sweeps;
    int padded_size;
    int lines;
    Buffer<Complex> padded;
    Buffer<Complex> echoes;
    Fft to_delays;
    Fft to_lines;
  };

  std::optional<Batch> batch_;
  imaging::Upload<SweepRow> sweeps_;
  Buffer<Complex> pulses_;
};

}  // namespace wakeline::python
