#include "services/image/analysis/repeat_passes.hpp"

#include <algorithm>

namespace wakeline::image {
namespace {

struct PassCuts {
  /// The azimuth turns back if it retreats by this fraction of the whole aperture, which jitter does not reach.
  double min_retreat = 0.05;
  /// Passes that are shorter on average are the noise of an antenna that hardly moves across its line of sight.
  std::size_t min_mean_pulses = 8;
};
constexpr PassCuts pass_cuts;

/// Returns the end of each pass. A jump back to the start is a pass of the one pulse after it.
std::vector<std::size_t> ends_of_passes(std::span<const double> azimuths_rad) {
  const auto [low, high] = std::ranges::minmax(azimuths_rad);
  const double retreat_rad = pass_cuts.min_retreat * (high - low);
  std::vector<std::size_t> ends;
  double direction = 0;
  for (std::size_t i = 0, farthest = 0; i < azimuths_rad.size(); ++i) {
    const double step_rad = azimuths_rad[i] - azimuths_rad[farthest];
    if (step_rad * direction > 0) {
      farthest = i;
    } else if (std::abs(step_rad) > retreat_rad) {
      if (direction != 0) ends.push_back(farthest + 1);
      direction = step_rad;
      farthest = i;
    }
  }
  ends.push_back(azimuths_rad.size());
  return ends;
}

}  // namespace

std::vector<int> count_passes(std::span<const double> azimuths_rad) {
  const std::vector<std::size_t> ends = ends_of_passes(azimuths_rad);
  if (ends.size() == 1 || ends.size() * pass_cuts.min_mean_pulses > azimuths_rad.size()) return {};
  std::vector<double> lows_rad;
  std::vector<double> highs_rad;
  for (std::size_t first = 0; const std::size_t end : ends) {
    const auto [low, high] = std::ranges::minmax(azimuths_rad.subspan(first, end - first));
    // A pass reaches half a step beyond its outermost pulses.
    const double margin_rad = (high - low) / static_cast<double>(2 * (end - first));
    lows_rad.push_back(low - margin_rad);
    highs_rad.push_back(high + margin_rad);
    first = end;
  }
  std::ranges::sort(lows_rad);
  std::ranges::sort(highs_rad);
  std::vector<int> counts(azimuths_rad.size());
  std::ranges::transform(azimuths_rad, counts.begin(), [&](double azimuth_rad) {
    return static_cast<int>((std::ranges::upper_bound(lows_rad, azimuth_rad) - lows_rad.begin()) -
                            (std::ranges::lower_bound(highs_rad, azimuth_rad) - highs_rad.begin()));
  });
  return counts;
}

}  // namespace wakeline::image
