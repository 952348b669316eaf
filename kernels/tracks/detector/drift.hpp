#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/tracks/detector/circle.hpp"

namespace wakeline::tracks {

inline constexpr int max_drift_ns = 20'000;

struct DriftPoint {
  double time_ns;
  double isochrone_cm;
};

struct DriftReading {
  float isochrone_cm;
  float cm_per_ns;
};

/// The isochrone at each whole nanosecond, from 0 to the longest drift time. It goes on straight beyond both ends.
struct Drift {
  const float* isochrones_cm;
  int longest_ns;

  WAKELINE_HOST_DEVICE DriftReading at(float time_ns) const {
    const auto step = static_cast<int>(within(time_ns, 0, static_cast<float>(longest_ns - 1)));
    const float cm_per_ns = isochrones_cm[step + 1] - isochrones_cm[step];
    return {isochrones_cm[step] + (time_ns - static_cast<float>(step)) * cm_per_ns, cm_per_ns};
  }
  WAKELINE_HOST_DEVICE float cm_per_ns(float time_ns) const { return at(time_ns).cm_per_ns; }
  WAKELINE_HOST_DEVICE float isochrone_cm(float time_ns) const { return at(time_ns).isochrone_cm; }
};

class DriftTable {
 public:
  /// Joins the points, whose times and isochrones both rise, by straight lines, and goes on to the tube's wall at their
  /// mean speed.
  /// With none, the isochrone grows by 0.002 cm a nanosecond. Throws std::invalid_argument past `max_drift_ns`.
  DriftTable(std::span<const DriftPoint> points, double tube_radius_cm);

  const std::vector<float>& isochrones_cm() const { return isochrones_cm_; }
  int longest_ns() const { return static_cast<int>(isochrones_cm_.size()) - 1; }
  double time_ns(double isochrone_cm) const;
  /// The isochrone that results state for a drift time. It lies within the tube.
  float stated_isochrone_cm(double drift_ns, float tube_radius_cm) const {
    return std::clamp(Drift{isochrones_cm_.data(), longest_ns()}.isochrone_cm(static_cast<float>(drift_ns)), 0.F,
                      tube_radius_cm);
  }

 private:
  std::vector<float> isochrones_cm_;
};

}  // namespace wakeline::tracks
