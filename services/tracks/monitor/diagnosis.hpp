#pragma once

#include <map>

#include "kernels/tracks/finder/search/finder_settings.hpp"
#include "services/tracks/monitor/estimates.hpp"

namespace wakeline::tracks {

enum class Suspicion : std::uint8_t {
  few_hits_on_tracks,
  few_points_on_tracks,
  drift,
  wide_residuals,
  narrow_residuals,
  beam_position,
  beam_size,
  beam_z,
  beam_length
};

/// Says where the counts disagree with the settings, and what to do about it.
std::map<Suspicion, std::string> diagnose(const Counts& counts, const v1::TrackCounts& finder, Method method,
                                          const StrawDetector& detector);

}  // namespace wakeline::tracks
