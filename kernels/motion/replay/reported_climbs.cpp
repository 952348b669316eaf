#include "kernels/motion/replay/reported_climbs.hpp"

#include <algorithm>

#include "kernels/motion/replay/outliers.hpp"

namespace wakeline::motion {
namespace {

/// Turbulence and a sensor's bias give rates up to this in level flight.
constexpr double level_rate_mps = 1.5;

/// Over a longer time, the rates at its ends do not tell what happened in between.
constexpr double max_telling_s = 15;

/// A change of height is compared with the rates once it is this large, and agrees if they give it to this fraction.
constexpr double compared_gain_m = 6 * height_noise_m;
constexpr double agreeing_fraction = 0.4;

/// A rate that is higher than this many times both its neighbours is a fault.
constexpr double max_over_neighbour = 1.25;

}  // namespace

ReportedClimbs::ReportedClimbs(std::span<const Knot> reports) {
  for (const Knot& report : reports) times_s_.push_back(report.time_s), rates_mps_.push_back(report.velocity.z);
  if (!agree_with(reports)) rates_mps_.clear();
}

/// Where most heights only repeat the last, they may be frozen, and do not vote.
bool ReportedClimbs::agree_with(std::span<const Knot> reports) const {
  int votes = 0;
  double from_m = reports[0].position.z;
  double expected_m = 0;
  int fresh_lead = 0;
  for (std::size_t i = 1; i < reports.size(); ++i) {
    const double height_m = reports[i].position.z;
    expected_m += gain_m(i - 1);
    fresh_lead += height_m == reports[i - 1].position.z ? -1 : 1;
    if (std::isnan(height_m) || std::abs(height_m - from_m) < compared_gain_m) continue;
    if (!std::isnan(from_m) && fresh_lead > 0)
      votes += std::abs(expected_m / (height_m - from_m) - 1) < agreeing_fraction ? 1 : -1;
    from_m = height_m;
    expected_m = 0;
    fresh_lead = 0;
  }
  return votes > 0;
}

SplineLimits ReportedClimbs::shown() const {
  std::vector<Knot> rates;
  double top_mps = 0;
  for (std::size_t i = 0; i < rates_mps_.size(); ++i) {
    if (std::isnan(rates_mps_[i])) continue;
    rates.push_back({times_s_[i], {0, 0, rates_mps_[i]}, {}});
    if (rates.size() < 3) continue;
    const auto size_mps = [&](int back) { return std::abs(rates.end()[-back].position.z); };
    top_mps = std::max(top_mps, std::min(size_mps(2), max_over_neighbour * std::max(size_mps(1), size_mps(3))));
  }
  return {sustained_motion(rates, 0).speed_mps, top_mps};
}

/// A rate that is only repeated may be frozen itself, so it shows nothing.
bool ReportedClimbs::moves(std::size_t first, std::size_t last) const {
  double gained_m = 0;
  for (std::size_t i = first; i < last && are_known(); ++i) {
    const double from_mps = rates_mps_[i];
    const double to_mps = rates_mps_[i + 1];
    if (!(from_mps * to_mps > 0) || from_mps == to_mps || span_s(i) > max_telling_s) continue;
    const double certain_mps = std::max(0.0, std::min(std::abs(from_mps), std::abs(to_mps)) - level_rate_mps);
    gained_m += std::copysign(certain_mps, to_mps) * span_s(i);
    if (std::abs(gained_m) > 2 * height_noise_m) return true;
  }
  return false;
}

/// What the rates miss is shared out in proportion to them, so that level flight stays level.
bool ReportedClimbs::bridge(std::span<Knot> knots, std::size_t first, std::size_t last) const {
  if (!are_known()) return false;
  const auto certain_gain_m = [&](std::size_t i) {
    return std::abs(gain_m(i)) < level_rate_mps * span_s(i) ? 0 : gain_m(i);
  };
  double missed_m = knots[last].position.z - knots[first].position.z;
  double travelled_m = 0;
  for (std::size_t i = first; i < last; ++i) {
    if (span_s(i) > max_telling_s) return false;
    missed_m -= certain_gain_m(i);
    travelled_m += std::abs(certain_gain_m(i));
  }
  if (!(std::abs(missed_m) < agreeing_fraction * travelled_m)) return false;
  for (std::size_t i = first; i + 1 < last; ++i) {
    knots[i + 1].position.z =
        knots[i].position.z + certain_gain_m(i) + missed_m * std::abs(certain_gain_m(i)) / travelled_m;
  }
  return true;
}

}  // namespace wakeline::motion
