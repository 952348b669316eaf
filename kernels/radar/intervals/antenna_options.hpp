#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/radar/detection/array.hpp"

namespace wakeline::radar::intervals {

/// The geometry of several surveillance antennas.
struct AntennaOptions {
  std::vector<double> east_m;
  std::vector<double> north_m;
  std::vector<double> phases_deg;
  std::optional<double> facing_deg;

  void check() const;

  int count() const { return std::max(1, static_cast<int>(east_m.size())); }

  /// Throws std::invalid_argument if the array does not suit the frequency.
  ArraySettings array(double frequency_hz, double rate_hz) const;
};

}  // namespace wakeline::radar::intervals
