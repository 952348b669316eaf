#pragma once

#include <optional>
#include <vector>

#include "kernels/motion/models/scenario.hpp"

namespace wakeline::motion {

/// One report of a real target's location. Values that it did not report are NaN.
struct Report {
  double time_s;
  Vec3 location;  ///< Longitude, latitude and height or, for a track in a plane, x, y and z.
  double speed_mps;
  double course_deg;
  std::int64_t line;
  double climb_mps = absent;
};

enum class Craft : std::uint8_t { unknown, vessel, airborne };

/// By default the limits follow from the kind of craft and from the reports.
struct Cleaning {
  double max_gap_s;  ///< The target is absent between reports that are further apart.
  std::optional<double> max_speed_mps;
  std::optional<double> max_accel_mps2;
  std::optional<double> max_climb_mps;
};

/// Counts what was not replayed as it was reported.
struct Repairs {
  std::int64_t repeats = 0;    ///< Reports with the time of an earlier one.
  std::int64_t conflicts = 0;  ///< Those of the repeats that are somewhere else.
  std::int64_t stale = 0;      ///< Later reports with an earlier position, of a craft that moved on.
  std::int64_t spoofed = 0;    ///< Reports of a jet that all but stands at its cruising height.
  std::int64_t crowded = 0;    ///< Reports so close to another in time that they imply an impossible acceleration.
  std::int64_t lone = 0;       ///< Reports with a gap on both sides.
  std::int64_t spikes = 0;     ///< Reports that could be reached, but lie far off the track.
  std::int64_t heights = 0;    ///< Wrong heights in reports that are otherwise kept.
  std::int64_t moved = 0;      ///< Reports that the track misses, for jitter in their times or the craft's limits.
  double max_moved_m = 0;
  std::int64_t cuts = 0;  ///< Intervals that are left out, as no motion within the limits was found for them.

  // The highest limits that any target was held to.
  double max_speed_mps = 0;
  double max_accel_mps2 = 0;
  double max_climb_mps = 0;
};

struct CleanTrack {
  std::vector<Fix> fixes;       ///< A track has no fixes, or at least two. In a plane their positions are x, y and 0.
  std::vector<bool> on_ground;  ///< For each fix: whether it was reported at height 0, or its track has no heights.
  std::vector<Report> outliers;
};

/// Sorts one target's reports, leaves out the wrong ones, and fits a track that the craft could have travelled.
CleanTrack clean_track(std::vector<Report> reports, bool on_globe, Craft craft, const Cleaning& cleaning,
                       Repairs& repairs);

}  // namespace wakeline::motion
