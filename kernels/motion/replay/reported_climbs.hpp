#pragma once

#include <span>
#include <vector>

#include "kernels/motion/replay/spline_limits.hpp"

namespace wakeline::motion {

/// ADS-B's heights come in steps of up to 100 ft.
inline constexpr double height_noise_m = 25;

/// The rates of climb that an aircraft reports beside its heights. They come in other messages, so they go on where the
/// heights freeze. Rates that mostly disagree with the heights are not used.
class ReportedClimbs {
 public:
  /// The heights and the rates are the z of the knots' positions and velocities, and NaN where they were not reported.
  explicit ReportedClimbs(std::span<const Knot> reports);

  bool are_known() const { return !rates_mps_.empty(); }

  /// The highest vertical acceleration and rate, up or down, that several reports confirm.
  SplineLimits shown() const;

  /// Whether the rates show that the height changed between two reports.
  bool moves(std::size_t first, std::size_t last) const;

  /// Gives the knots between `first` and `last` the heights that the rates lead to, from the one to the other. Returns
  /// false, and changes nothing, if rates are missing or do not lead there.
  bool bridge(std::span<Knot> knots, std::size_t first, std::size_t last) const;

 private:
  /// The height that is gained from a report to the next.
  double gain_m(std::size_t i) const { return (rates_mps_[i] + rates_mps_[i + 1]) / 2 * span_s(i); }
  double span_s(std::size_t i) const { return times_s_[i + 1] - times_s_[i]; }
  bool agree_with(std::span<const Knot> reports) const;

  std::vector<double> times_s_;
  std::vector<double> rates_mps_;
};

}  // namespace wakeline::motion
