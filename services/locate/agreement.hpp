#pragma once

#include "common/device/archive.hpp"
#include "wakeline/v1/locate.pb.h"

namespace wakeline::locate {

/// Watches whether the stations agree with each other, and the aircraft with ADS-B. A wrong site, clock or input shows
/// in nothing else.
class Agreement {
 public:
  /// The sky stands for so many seconds.
  void add(const v1::AircraftStates& sky, double period_s);

  /// Returns lines for the summary: the distance from ADS-B, if there is any, and each doubt.
  std::vector<std::string> describe() const;

  void keep(Archive& archive) { archive(stations_, with_tracks_s_, has_aircraft_, adsb_); }

 private:
  /// These count the seconds in which the others had an aircraft: one that the station had too, or one that it lacked
  /// while it had tracks to spare.
  struct StationTally {
    std::string name;
    double shared_s = 0;
    double apart_s = 0;

    void keep(Archive& archive) { archive(name, shared_s, apart_s); }
  };

  struct AdsbTally {
    double states = 0;
    double squared_distances = 0;
    double variances = 0;
  };

  void add_adsb(const v1::AircraftStates& sky);

  std::vector<StationTally> stations_;
  double with_tracks_s_ = 0;  ///< For so long three stations had tracks.
  bool has_aircraft_ = false;
  AdsbTally adsb_;
};

}  // namespace wakeline::locate
