#pragma once

#include <string>
#include <string_view>

#include "wakeline/v1/locate.pb.h"

namespace wakeline::locate {

inline constexpr std::string_view aircraft_columns =
    "time_ns,track,latitude_deg,longitude_deg,height_m,east_mps,north_mps,up_mps,east_sigma_m,north_sigma_m,"
    "height_sigma_m,east_sigma_mps,north_sigma_mps,up_sigma_mps,stations,coast_s,icao,callsign,checked\n";

inline constexpr std::string_view expected_columns =
    "time_ns,station,icao,callsign,bistatic_range_m,range_rate_mps,doppler_hz,detectable,range_error_m,"
    "range_rate_error_mps,track\n";

inline constexpr std::string_view station_columns =
    "station,intervals,late_intervals,adsb_expected,adsb_detected,detection_rate,range_bias_m,range_spread_m\n";

std::string aircraft_rows(const v1::AircraftStates& sky);
std::string expected_rows(const v1::ExpectedEchoes& expected);
std::string station_rows(const v1::AircraftStates& sky);

/// The fraction of the ADS-B aircraft within its coverage that the station has detected. It needs one at least.
inline double detection_rate(const v1::StationState& station) {
  return static_cast<double>(station.adsb_detected()) / static_cast<double>(station.adsb_expected());
}

}  // namespace wakeline::locate
