#pragma once

#include <vector>

#include "kernels/radar/alignment/profile.hpp"

namespace wakeline::radar {

/// The probability of each lag near a peak that the response begins there.
///
/// The model is one path, and any clutter at all behind it, as a Gaussian process. So unlike a fit of a few paths it
/// cannot be misled by the many that a town has. Its evidence favours the latest onset that explains the profile.
class OnsetPosterior {
 public:
  OnsetPosterior(const DelayProfile& profile, int peak);

  double likeliest() const;

  /// The probability near a lag, relative to the highest.
  double plausibility(double lag) const;

  /// The root mean square distance from a lag.
  double spread_about(double lag) const { return spread_of(weights_, lag); }

  /// The same from a second model, times the root of its probability. It has a weak direct signal within a resolution
  /// before a louder building.
  double hidden_spread_about(double lag) const;

 private:
  double spread_of(const std::vector<double>& weights, double lag) const;
  double lag_of(std::size_t index) const { return first_ + step_ * static_cast<double>(index); }

  double first_;
  double step_;
  std::vector<double> weights_;  ///< The highest is 1.
  std::vector<double> precursor_weights_;
};

}  // namespace wakeline::radar
