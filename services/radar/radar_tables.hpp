#pragma once

#include <string>
#include <string_view>

#include "common/link/bunch.hpp"
#include "wakeline/v1/locate.pb.h"

namespace wakeline::radar {

inline constexpr std::string_view detection_columns =
    "time_ns,delay_samples,bistatic_range_m,doppler_hz,snr_db,range_rate_mps,delay_sigma_samples,"
    "bistatic_range_sigma_m,doppler_sigma_hz,snr_sigma_db,range_rate_sigma_mps,interval,"
    "bearing_deg,bearing_sigma_deg,doppler_rate_hz_per_s,station\n";

inline constexpr std::string_view rangeless_columns =
    "time_ns,doppler_hz,snr_db,range_rate_mps,doppler_sigma_hz,snr_sigma_db,range_rate_sigma_mps,interval,"
    "bearing_deg,bearing_sigma_deg,doppler_rate_hz_per_s,station\n";

inline constexpr std::string_view health_columns =
    "time_ns,interval,gap,reference_power_db,surveillance_power_db,reference_clipped_share,surveillance_clipped_share,"
    "reference_invalid_share,surveillance_invalid_share,alignment,offset_samples,coherence,clutter_removed_db,silent,"
    "offset_fraction,offset_sigma_samples,direct_level_db,carrier_offset_hz,clock_offset_ppm,phase_wander_rad,"
    "reference_iq_gain_db,reference_iq_phase_deg,surveillance_iq_gain_db,surveillance_iq_phase_deg,cancelled_range_m,"
    "subtracted_echoes,refocused_targets,range_ambiguity,targets_without_range,dead_antennas,station,"
    "withheld_peaks\n";

inline constexpr std::string_view track_columns =
    "time_ns,track,bistatic_range_m,range_rate_mps,range_accel_mps2,doppler_hz,bistatic_range_sigma_m,"
    "range_rate_sigma_mps,range_accel_sigma_mps2,bearing_deg,bearing_sigma_deg,score,coast_s,station\n";

/// The cell is empty for a station without a name.
std::string station_cell(const v1::Station& station);

std::string detection_rows(const v1::Detections& message, const v1::Header& header);
std::string rangeless_rows(const v1::Detections& message, const v1::Header& header);
std::string track_rows(const v1::BistaticTracks& message);
std::string health_row(const v1::Health& health, const v1::Header& header);

}  // namespace wakeline::radar
