#include "services/payloads/scan_reader.hpp"

#include <algorithm>

namespace wakeline {
namespace {

/// What a tracker must allow for besides the noise, which is all that a detection's deviations cover.
struct DetectionErrors {
  /// In a busy sky, other echoes move a peak by these fractions of the resolution and of a Doppler line.
  double range_fraction = 0.04;
  double rate_lines = 0.04;
  /// So much of the resolution stays for many intervals, from the direct path's fit and from neighbours that keep pace.
  double bias_fraction = 0.05;
  /// Sites are seldom known to better than this.
  double site_m = 10;
  /// An array's phases are calibrated to about this bearing.
  double bearing_deg = 0.2;
};

constexpr DetectionErrors detection_errors;

/// With cancellation, the radar reports nothing in the Doppler lines -1, 0 and 1. That is assumed of detections
/// that do not say what was searched.
constexpr double usual_notch_lines = 1.5;

void check_detection(const v1::Detection& detection) {
  constexpr double max_value = 1e12;
  for (const double value : {detection.bistatic_range_m(), detection.bistatic_range_sigma_m(),
                             detection.range_rate_mps(), detection.range_rate_sigma_mps(), detection.snr_db(),
                             detection.bearing_deg(), detection.bearing_sigma_deg(), detection.doppler_hz()}) {
    if (!(std::abs(value) < max_value)) throw BadMessage("a detection has the value {}", value);
  }
}

}  // namespace

std::vector<const v1::Detection*> ScanReader::usable_detections(const v1::Detections& message) {
  std::ranges::for_each(message.detections(), check_detection);
  std::ranges::for_each(message.without_range(), check_detection);
  std::vector<const v1::Detection*> usable;
  for (const auto* list : {&message.detections(), &message.without_range()}) {
    for (const v1::Detection& detection : *list) {
      if (detection.has_range_rate_mps()) usable.push_back(&detection);
      without_rate_ += detection.has_range_rate_mps() ? 0 : 1;
    }
  }
  if (std::ssize(usable) <= max_echoes) return usable;
  std::ranges::stable_sort(usable, std::greater(), &v1::Detection::snr_db);
  surplus_ += std::ssize(usable) - max_echoes;
  usable.resize(max_echoes);
  return usable;
}

void ScanReader::learn_from(const v1::Detection& detection) {
  if (std::abs(detection.doppler_hz()) > 1e-3)
    wavelength_m_ = std::abs(detection.range_rate_mps() / detection.doppler_hz());
  // Noise moves a peak by the resolution over the echo's amplitude. A strong echo's deviation has other parts.
  constexpr double max_snr_db = 30;
  constexpr int memory_detections = 100;
  if (detection.bistatic_range_sigma_m() > 0) {
    resolved_ = std::min(resolved_ + 1, memory_detections);
    const double amplitude = std::pow(10, std::clamp(detection.snr_db(), 0.0, max_snr_db) / 20);
    resolution_m_ += (detection.bistatic_range_sigma_m() * amplitude - resolution_m_) / resolved_;
  }
  coverage_.max_range_m = std::max(coverage_.max_range_m, detection.bistatic_range_m());
  coverage_.max_rate_mps = std::max(coverage_.max_rate_mps, std::abs(detection.range_rate_mps()));
}

ScanReader::Result ScanReader::read(const v1::Detections& message, const v1::Header& header) {
  constexpr std::int64_t min_time_ns = -1'000'000'000'000'000'000;
  constexpr std::int64_t max_time_ns = 8'000'000'000'000'000'000;
  if (message.time_ns() < min_time_ns || message.time_ns() > max_time_ns)
    throw BadMessage("its time is not between the years 1940 and 2220");
  Result result{{message.time_ns()}, usable_detections(message)};
  for (const v1::Detection* detection : result.detections) learn_from(*detection);
  if (message.station().frequency_hz() >= 1)
    wavelength_m_ = geometry::light_speed_mps / message.station().frequency_hz();

  tracking::Scan& scan = result.scan;
  const double step_s = tracking::seconds_between(last_ns_.value_or(scan.time_ns), scan.time_ns);
  last_ns_ = scan.time_ns;
  if (header.duration_ns() > 0) scan.duration_s = tracking::seconds_between(0, header.duration_ns());
  const double line_mps = wavelength_m_ / scan.duration_s;
  scan.coverage = coverage_;
  scan.coverage.min_rate_mps = usual_notch_lines * line_mps;
  if (const tracking::Coverage searched{message.max_range_m(), message.min_doppler_hz() * wavelength_m_,
                                        message.max_doppler_hz() * wavelength_m_};
      searched.max_range_m > 0 && searched.max_rate_mps > 0 &&
      std::isfinite(searched.max_range_m + searched.min_rate_mps + searched.max_rate_mps))
    scan.coverage = searched;
  scan.bias_sigma_m = std::hypot(detection_errors.bias_fraction * resolution_m_, detection_errors.site_m);
  if (message.has_broadside_deg() && std::isfinite(message.broadside_deg()))
    scan.broadside_rad = message.broadside_deg() * geometry::degree;
  // Intervals that overlap share their noise.
  const double shared = step_s > 0 ? std::sqrt(std::max(1.0, scan.duration_s / step_s)) : 1;
  const auto sigma = [&](double of_noise, double more) { return shared * std::max(std::hypot(of_noise, more), 1e-4); };

  const auto& rangeless = message.without_range();
  for (const v1::Detection* detection : result.detections) {
    const bool has_range =
        std::find(rangeless.pointer_begin(), rangeless.pointer_end(), detection) == rangeless.pointer_end();
    scan.echoes.push_back(
        {has_range ? detection->bistatic_range_m() : geometry::absent,
         sigma(detection->bistatic_range_sigma_m(), detection_errors.range_fraction * resolution_m_),
         detection->range_rate_mps(), sigma(detection->range_rate_sigma_mps(), detection_errors.rate_lines * line_mps),
         detection->has_bearing_deg() ? detection->bearing_deg() * geometry::degree : geometry::absent,
         sigma(detection->bearing_sigma_deg(), detection_errors.bearing_deg) * geometry::degree});
  }
  return result;
}

}  // namespace wakeline
