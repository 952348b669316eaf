#pragma once

#include <cmath>
#include <vector>

#include "kernels/radar/detection/cfar.hpp"

namespace wakeline::radar {

/// A peak, with what is learnt of it after the search.
struct Contact : Peak {
  int beam = 0;
  float sweep = 0;         ///< The lines by which its Doppler shift grows over the interval.
  float walk = 0;          ///< The samples by which its delay grows over the interval.
  bool is_masked = false;  ///< It is too near, too slow, doubtful or a neighbour's, but may need to be subtracted.
  int side_lobes = 0;      ///< The peaks that were dropped as its side lobes in Doppler.
  /// The noise under a strong echo once that is subtracted, or 0. Its position was measured against `noise`.
  float final_noise = 0;
  /// With several antennas, this has each one's part of the peak, weighted as in a beam but not turned.
  std::vector<Complex> snapshot;
};

/// Whether a side lobe of this amplitude explains a peak. Noise of up to three standard deviations may ride on it.
inline bool is_side_lobe(const Peak& peak, double amplitude) {
  // A side lobe is predicted from interpolated peaks, so it may be up to 3 dB higher.
  constexpr double amplitude_margin = 1.4;
  const double noise = std::sqrt(peak.noise);
  return amplitude > noise && std::sqrt(peak.power) < amplitude_margin * amplitude + 3 * noise;
}

}  // namespace wakeline::radar
