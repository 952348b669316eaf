#pragma once

#include <optional>

#include "services/tracks/monitor/counts.hpp"
#include "services/tracks/straw_detector.hpp"
#include "wakeline/v1/tracks.pb.h"

/// What the counts tell of the beam, the drift relation and the tubes.
namespace wakeline::tracks {

/// There is no estimate from too few tracks, or from tracks that all leave one way.
std::optional<v1::DetectorHealth::Beam> estimate_beam(const DetectorCounts& counts, const Beam& set);

/// The mean residual at an isochrone, which is by how much that isochrone is too large.
struct DriftError {
  float isochrone_cm;
  float error_cm;
};

/// Gives the errors at the isochrones that have enough hits.
std::vector<DriftError> drift_errors(const DetectorCounts& counts, float tube_radius_cm);

/// The drift relation that takes those errors out, from the wire to the wall. It is empty if they are too few.
std::vector<DriftPoint> corrected_drift(const DriftTable& drift, std::span<const DriftError> errors,
                                        float tube_radius_cm);

enum class TubeState : std::uint8_t { good, dead, noisy, masked };

/// Compares each tube's firings with those of the tubes beside it.
class TubeJudge {
 public:
  explicit TubeJudge(const Geometry& geometry) : geometry_(geometry) {}
  std::vector<TubeState> judge(std::span<const TubeCounts> tubes);

 private:
  const Geometry& geometry_;
  /// Each tube's parallel neighbours are worked out once there are enough hits to judge by.
  std::vector<std::vector<std::uint16_t>> neighbours_;
};

}  // namespace wakeline::tracks
