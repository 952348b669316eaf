#pragma once

#include <random>
#include <vector>

#include "kernels/tracking/locator/aircraft_track.hpp"

/// Aircraft over some stations, and the scans that those would give. It shares no geometry with the tracker but the
/// conversion of coordinates.
namespace wakeline::reference {

using geometry::Vec3;

/// Positions are east, north and up from the origin.
struct AirScene {
  struct Station {
    Vec3 transmitter;
    Vec3 receiver;
  };

  geometry::Geodetic origin{47.4, 8.5};
  std::vector<Station> stations;
  int aircraft = 1;
  /// Aircraft start within this distance of the origin, and turn back beyond it.
  double radius_m = 45e3;
  double min_height_m = 2000;
  double max_height_m = 11e3;
  bool manoeuvres = true;

  /// The scans are those of FM at 200 kS/s, with echoes of about 22 dB.
  double interval_s = 0.655;
  double false_alarms = 2;
  double detection_probability = 0.9;
  double range_sigma_m = 70;
  double range_bias_sigma_m = 30;
  double rate_sigma_mps = 0.3;
  double bearing_sigma_deg = geometry::absent;
  /// With a line of antennas from west to east, the bearings are angles of a cone about it.
  bool has_line_array = false;
  tracking::Coverage coverage{200e3, 7, 600};
  unsigned seed = 1;

  /// Up to eight transmitters round one receiver.
  static std::vector<Station> ring(int count);
};

struct StationScan {
  int station;
  tracking::Scan scan;
};

class AirTraffic {
 public:
  struct State {
    Vec3 position;
    Vec3 velocity;
  };

  AirTraffic(AirScene scene, double duration_s);

  std::vector<tracking::Sites> sites() const;

  /// The scans are in the order of their times. Each station has its own phase.
  const std::vector<StationScan>& scans() const { return scans_; }

  State state(int aircraft, double time_s) const;

  /// The true bistatic range and its rate.
  std::pair<double, double> bistatic(int station, int aircraft, double time_s) const;

  /// An estimate less the truth, along the estimate's own axes.
  State error(const tracking::AircraftEstimate& estimate, int aircraft, double time_s) const;

  const AirScene& scene() const { return scene_; }

 private:
  void fly(double duration_s);
  tracking::Scan scan(int station, double time_s, double bias_m);
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double normal(double sigma) { return sigma * std::normal_distribution<double>()(random_); }

  AirScene scene_;
  geometry::Coordinates coordinates_;
  std::mt19937 random_;
  std::vector<std::vector<State>> flights_;
  std::vector<StationScan> scans_;
};

/// How well a locator has followed the traffic.
struct AirScore {
  /// Of the aircraft at all seconds, the fraction that has a track.
  double tracked = 0;
  /// Of the tracks at all seconds, the fraction that is no aircraft.
  double false_fraction = 0;
  /// So many track numbers are no aircraft at most of their seconds.
  std::size_t false_tracks = 0;
  double level_rms_m = 0;
  double height_rms_m = 0;
  /// The mean squared errors over their stated variances: east, north and up, of the position and then the velocity.
  std::array<double, 6> normalised_errors{};
  std::size_t track_numbers = 0;
};

/// The estimates are those of each whole second from 0 on, and are scored from `from_s` on.
AirScore score_aircraft(const AirTraffic& traffic, const std::vector<std::vector<tracking::AircraftEstimate>>& seconds,
                        int from_s, double max_level_error_m = 2000);

/// Runs a locator over the scans, and returns its estimates at each whole second.
std::vector<std::vector<tracking::AircraftEstimate>> locate_each_second(const AirTraffic& traffic,
                                                                        const std::vector<StationScan>& scans);

/// Echoes within 1.4 km and 10 m/s of each other become one, at a place between them that changes with their phases.
void blend_neighbours(std::vector<tracking::Echo>& echoes, std::mt19937& random);

/// Scores a locator in 100 s of a sky that invites ghosts. The seed chooses the masts too. Echoes blend, and each
/// station misses each aircraft for 30% of the time, in spells of about a minute. So three stations hear only a third
/// together.
AirScore score_fading_sky(int stations, int aircraft, unsigned seed);

}  // namespace wakeline::reference
