#pragma once

#include <vector>

#include "kernels/tracking/aircraft/bias_slots.hpp"
#include "kernels/tracking/station/station_track.hpp"

namespace wakeline::tracking {

/// A station's confirmed track that may become part of a new aircraft.
struct FreeTrack {
  Observer observer;
  /// Stations with the same sites share a group, and an aircraft takes at most one track of a group.
  int group;
  std::uint64_t id;
  BistaticState state;
  bool has_bearing;
  double age_s;
  /// The time since it began, or since a reported aircraft that had it ended.
  double free_s;
  /// If an aircraft has this track already, so many groups support that one. Only more can take the track from it.
  int owner_support = 0;
};

/// Tracks that may be one aircraft, and roughly where that would be. The members index a list of FreeTrack.
struct Seed {
  std::vector<int> members;
  Vec3 position;
  Vec3 velocity;
};

}  // namespace wakeline::tracking
