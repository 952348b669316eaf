#include "services/radar/radar_tables.hpp"

#include "common/base/strings.hpp"
#include "services/formats/table/row_table.hpp"

namespace wakeline::radar {
namespace {

std::string if_known(bool known, double value) { return known ? fmt::format("{:.4f}", value) : ""; }

/// The columns from the Doppler shift's deviation on, which both tables of detections have.
std::string last_columns(const v1::Detection& row, const v1::Station& station, const v1::Header& header) {
  return fmt::format("{:.4f},{:.2f},{},{},{},{},{},{}\n", row.doppler_sigma_hz(), row.snr_sigma_db(),
                     if_known(row.has_range_rate_sigma_mps(), row.range_rate_sigma_mps()), header.sequence(),
                     if_known(row.has_bearing_deg(), row.bearing_deg()),
                     if_known(row.has_bearing_sigma_deg(), row.bearing_sigma_deg()),
                     if_known(row.has_doppler_rate_hz_per_s(), row.doppler_rate_hz_per_s()), station_cell(station));
}

}  // namespace

std::string station_cell(const v1::Station& station) { return station.name().empty() ? "" : text_cell(station.name()); }

std::string detection_rows(const v1::Detections& message, const v1::Header& header) {
  std::string rows;
  for (const v1::Detection& row : message.detections()) {
    rows += fmt::format("{},{:.4f},{:.2f},{:.4f},{:.2f},{},{:.4f},{:.2f},{}", message.time_ns(), row.delay_samples(),
                        row.bistatic_range_m(), row.doppler_hz(), row.snr_db(),
                        if_known(row.has_range_rate_mps(), row.range_rate_mps()), row.delay_sigma_samples(),
                        row.bistatic_range_sigma_m(), last_columns(row, message.station(), header));
  }
  return rows;
}

std::string rangeless_rows(const v1::Detections& message, const v1::Header& header) {
  std::string rows;
  for (const v1::Detection& row : message.without_range()) {
    rows += fmt::format("{},{:.4f},{:.2f},{},{}", message.time_ns(), row.doppler_hz(), row.snr_db(),
                        if_known(row.has_range_rate_mps(), row.range_rate_mps()),
                        last_columns(row, message.station(), header));
  }
  return rows;
}

std::string track_rows(const v1::BistaticTracks& message) {
  std::string rows;
  for (const v1::BistaticTrack& row : message.tracks()) {
    rows +=
        fmt::format("{},{},{:.2f},{:.4f},{:.4f},{:.4f},{:.2f},{:.4f},{:.4f},{},{},{:.1f},{:.3f},{}\n",
                    message.time_ns(), row.track(), row.bistatic_range_m(), row.range_rate_mps(),
                    row.range_accel_mps2(), row.doppler_hz(), row.bistatic_range_sigma_m(), row.range_rate_sigma_mps(),
                    row.range_accel_sigma_mps2(), if_known(row.has_bearing_deg(), row.bearing_deg()),
                    if_known(row.has_bearing_sigma_deg(), row.bearing_sigma_deg()), row.score(), row.coast_s(),
                    station_cell(message.taken().station()));
  }
  return rows;
}

std::string health_row(const v1::Health& health, const v1::Header& header) {
  const v1::Health::Channel& first = health.reference();
  const v1::Health::Channel& second = health.surveillance();
  const v1::Alignment& alignment = health.alignment();
  return fmt::format("{},{},{:d},{:.2f},{:.2f},{:.6g},{:.6g},{:.6g},{:.6g},{},{},{:.4f},{:.2f},{:d},", health.time_ns(),
                     header.sequence(), header.gap(), first.power_db(), second.power_db(),
                     first.faults().clipped_share(), second.faults().clipped_share(), first.faults().invalid_share(),
                     second.faults().invalid_share(), lower_case(v1::Alignment::Status_Name(alignment.status())),
                     alignment.offset_samples(), health.coherence(), health.clutter_removed_db(), health.silent()) +
         fmt::format(
             "{:.4f},{:.4f},{:.2f},{:.4f},{:.4f},{:.4f},{:.3f},{:.3f},{:.3f},{:.3f},{:.0f},{},{},{:.4f},{},{},{},{}\n",
             alignment.offset_fraction(), alignment.offset_sigma_samples(), alignment.direct_level_db(),
             alignment.carrier_offset_hz(), alignment.clock_offset_ppm(), health.phase_wander_rad(), first.iq_gain_db(),
             first.iq_phase_deg(), second.iq_gain_db(), second.iq_phase_deg(), health.cancelled_range_m(),
             health.subtracted_echoes(), health.refocused_targets(), health.range_ambiguity(),
             health.targets_without_range(), health.dead_antennas_size(), station_cell(health.station()),
             health.withheld_peaks());
}

}  // namespace wakeline::radar
