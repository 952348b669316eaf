#pragma once

#include <span>

#include "kernels/tracking/aircraft/aircraft_filter.hpp"
#include "kernels/tracking/initiation/fit_history.hpp"
#include "kernels/tracking/initiation/free_track.hpp"

namespace wakeline::tracking {

struct NewAircraft {
  std::vector<int> members;
  AircraftFilter filter;
  /// How long its tracks had all been free when they began to fit.
  double unfitted_s;
};

/// Returns the aircraft that the tracks leave no doubt of. Any three ellipses may meet by chance, in a ghost. So a
/// candidate must be far more likely than unrelated targets, and than every candidate elsewhere that needs one of its
/// tracks. Otherwise it waits for a later round, by which a ghost has usually come apart.
std::vector<NewAircraft> find_new_aircraft(std::span<const FreeTrack> tracks, const Airspace& airspace, int live_groups,
                                           std::uint64_t round, FitHistory& history);

}  // namespace wakeline::tracking
