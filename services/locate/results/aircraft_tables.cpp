#include "services/locate/results/aircraft_tables.hpp"

#include <fmt/format.h>

#include "services/formats/table/row_table.hpp"

namespace wakeline::locate {
namespace {

std::string name_cell(const std::string& name) { return name.empty() ? "" : text_cell(name); }
std::string number_cell(bool is_known, double value, int digits) {
  return is_known ? fmt::format("{:.{}f}", value, digits) : "";
}

}  // namespace

std::string aircraft_rows(const v1::AircraftStates& sky) {
  std::string rows;
  for (const v1::AircraftState& row : sky.aircraft()) {
    rows +=
        fmt::format("{},{},{:.7f},{:.7f},{:.1f},{:.2f},{:.2f},{:.2f},", sky.time_ns(), row.track(), row.latitude_deg(),
                    row.longitude_deg(), row.height_m(), row.east_mps(), row.north_mps(), row.up_mps());
    rows += fmt::format("{:.1f},{:.1f},{:.1f},{:.2f},{:.2f},{:.2f},{},{:.2f},{},{},{:d}\n", row.east_sigma_m(),
                        row.north_sigma_m(), row.height_sigma_m(), row.east_sigma_mps(), row.north_sigma_mps(),
                        row.up_sigma_mps(), row.stations(), row.coast_s(), name_cell(row.icao()),
                        name_cell(row.callsign()), row.checked());
  }
  return rows;
}

std::string expected_rows(const v1::ExpectedEchoes& expected) {
  std::string rows;
  for (const v1::ExpectedEcho& row : expected.echoes()) {
    rows += fmt::format("{},{},{},{},{:.1f},{:.2f},{},{:d},{},{},{}\n", expected.time_ns(),
                        name_cell(expected.station().name()), name_cell(row.icao()), name_cell(row.callsign()),
                        row.bistatic_range_m(), row.range_rate_mps(),
                        number_cell(row.has_doppler_hz(), row.doppler_hz(), 2), row.detectable(),
                        number_cell(row.has_range_error_m(), row.range_error_m(), 1),
                        number_cell(row.has_range_rate_error_mps(), row.range_rate_error_mps(), 2), row.track());
  }
  return rows;
}

std::string station_rows(const v1::AircraftStates& sky) {
  std::string rows;
  for (const v1::StationState& row : sky.stations()) {
    rows += fmt::format("{},{},{},{},{},{},{},{}\n", name_cell(row.name()), row.intervals(), row.late_intervals(),
                        row.adsb_expected(), row.adsb_detected(),
                        row.adsb_expected() > 0 ? fmt::format("{:.4f}", detection_rate(row)) : "",
                        number_cell(row.has_range_bias_m(), row.range_bias_m(), 0),
                        number_cell(row.has_range_spread_m(), row.range_spread_m(), 0));
  }
  return rows;
}

}  // namespace wakeline::locate
