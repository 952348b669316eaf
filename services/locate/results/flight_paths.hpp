#pragma once

#include <map>

#include "common/device/archive.hpp"
#include "kernels/geometry/earth.hpp"
#include "wakeline/v1/locate.pb.h"

namespace wakeline::locate {

/// Gathers the paths of the tracks and of ADS-B in bounded memory. As a run grows, their points get further apart, and
/// at last the oldest paths are dropped.
class FlightPaths {
 public:
  struct Point {
    std::int64_t time_ns;
    geometry::Geodetic position;
  };

  struct Path {
    /// The last point is always the latest.
    std::vector<Point> points;
    std::string icao;
    std::string callsign;
    bool was_checked = false;  ///< At least one of a track's states was checked.

    void keep(Archive& archive) { archive(points, icao, callsign, was_checked); }
  };

  void add(const v1::AircraftStates& sky);

  const std::map<std::uint64_t, Path>& tracks() const { return tracks_; }
  const std::map<std::string, Path>& adsb() const { return adsb_; }
  std::int64_t dropped_tracks() const { return dropped_tracks_; }

  /// So many tracks, also dropped ones, have had a checked state.
  std::int64_t checked_tracks() const { return checked_tracks_; }

  void keep(Archive& archive) { archive(tracks_, adsb_, spacing_s_, dropped_tracks_, checked_tracks_); }

 private:
  void extend(Path& path, const Point& point) const;
  std::size_t points() const;
  void shrink();

  std::map<std::uint64_t, Path> tracks_;
  std::map<std::string, Path> adsb_;
  double spacing_s_ = 1;
  std::int64_t dropped_tracks_ = 0;
  std::int64_t checked_tracks_ = 0;
};

}  // namespace wakeline::locate
