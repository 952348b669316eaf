#pragma once

#include <optional>
#include <vector>

#include "clients/python-kernels/native/call.hpp"
#include "kernels/imaging/formation/imager.hpp"
#include "services/image/input/dechirped.hpp"

namespace wakeline::python {

/// The pulses of one call, less those that are marked as missing.
class PulseTable {
 public:
  /// Reads a PulseGeometry of _pulses.py, which has checked it.
  PulseTable(nb::handle described, const Rows& given);

  /// Weights the pulses by the distance moved, if the antennas stand or slow down.
  void weigh();

  /// Turns the beats of FMCW sweeps into pulses in frequency, on the host. Other samples stay as they are.
  void convert_sweeps(Stream& stream);

  /// The mean angle by which the antennas go round a point, from one pulse to the next.
  double turn_per_pulse_rad(const geometry::Vec3& point) const;

  imaging::Signal signal;
  imaging::Illumination illumination;
  std::vector<imaging::Pulse> pulses;
  std::vector<std::int64_t> rows;  ///< It has each pulse's row of `samples`.
  const std::byte* samples;
  bool samples_are_on_host = false;

 private:
  Rows given_;
  std::optional<image::Dechirped> dechirped_;
  std::vector<image::Sweep> sweeps_;
  std::vector<Complex> lines_;
};

}  // namespace wakeline::python
