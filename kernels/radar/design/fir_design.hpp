#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/compute/complex.hpp"

namespace wakeline::radar {

inline constexpr int max_decimation = 1 << 20;

/// A cut-off, a bandwidth and a transition lie between these.
inline constexpr double min_filter_width_hz = 1e-3;
inline constexpr double max_filter_width_hz = 1e12;

/// A filter for one sample rate.
struct FirDesign {
  std::vector<Complex> taps;
  int decimation;
  double stop_band = 0.5;  ///< The filter passes nothing from this frequency on, in cycles a sample.
};

/// A low-pass filter as a user asks for it. With neither a cut-off nor a bandwidth, it passes everything.
struct LowPassOptions {
  std::optional<double> cutoff;
  std::optional<double> bandwidth;
  std::optional<double> transition;
  int decimate = 0;  ///< With 0, it is the rate over the bandwidth, rounded down.

  /// These throw std::invalid_argument if the options do not suit the rate. `transition_name` is the user's word for
  /// the transition.
  int decimation(double rate_hz) const;
  FirDesign low_pass(double rate_hz, std::string_view transition_name) const;
};

}  // namespace wakeline::radar
