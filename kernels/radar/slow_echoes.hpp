#pragma once

#include <span>

#include "kernels/radar/detection/contact.hpp"

namespace wakeline::radar {

/// The deviations, in samples and Doppler lines, that all targets of an interval have in common.
struct CommonSigmas {
  double delay = 0;
  double line = 0;
};

struct SlowEchoView {
  double whole_power;  ///< The power of a contact that would hold all of the surveillance channel's energy.
  double direct_delay;
  double lobe_edge;  ///< See Autocorrelation::lobe_edge.
  /// The carrier was measured or the phase was followed. Otherwise the receivers share a tuner, and it is exact.
  bool has_measured_carrier;
};

/// A loud aircraft near zero Doppler pulls the measured carrier. Within the direct signal's main lobe it also moves the
/// first path, and may even be taken for it, while the direct signal shows as the echo. The contacts include the
/// masked.
CommonSigmas sigmas_from_slow_echoes(std::span<const Contact> contacts, const SlowEchoView& view);

}  // namespace wakeline::radar
