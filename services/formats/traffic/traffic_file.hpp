#pragma once

#include <string>
#include <vector>

#include "kernels/motion/replay/reports.hpp"

namespace wakeline {

struct TrafficSettings {
  std::string path;
  motion::Cleaning cleaning{600, {}};
  std::string dates;          ///< This is empty, day-first or month-first.
  std::string altitude_unit;  ///< This is empty, m or ft. It serves a column whose name has no unit.

  /// The frame of the result. In a plane, the table needs x and y. On the globe, those count from `origin`, if there is
  /// one. Without a frame, the columns decide.
  std::optional<bool> on_globe = true;
  std::optional<geometry::Geodetic> origin;
};

/// Holds real targets. The times of their fixes count from `start_ns`.
struct Traffic {
  struct Track {
    std::string name;
    std::vector<motion::Fix> fixes;
    std::vector<bool> on_ground;
  };

  std::int64_t start_ns = 0;
  std::vector<Track> tracks;  ///< The tracks are in the order of their names.
  std::string summary;
  std::string limits;  ///< The highest limits of motion, in words.
  motion::Space space = motion::Space::globe;
};

/// Reads AIS or ADS-B reports, or other tracks, from CSV, and logs the outliers. Throws InputError.
Traffic read_traffic(const TrafficSettings& settings);

/// Returns the space that the tracks will be in, from the table's header alone. Throws InputError.
motion::Space traffic_space(const TrafficSettings& settings);

}  // namespace wakeline
