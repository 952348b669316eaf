#pragma once

#include <span>
#include <vector>

#include "kernels/imaging/factorised/nodes.hpp"
#include "kernels/imaging/geometry.hpp"

namespace wakeline::imaging {

/// Consecutive pulses, whose antennas are fitted by cubics of the position u along their chord, from −1 to 1.
///
/// Seen from a small block of pixels, the phase of a pulse is a smooth function of u. So it can be interpolated from a
/// few nodes, and the pulses can be merged into one virtual pulse for each node.
class Subaperture {
 public:
  /// A distance of the antennas from some reference, in each of their parts.
  struct Deviation {
    double position_m = 0;
    double drift = 0;
    double direction_rad = 0;
    double time_s = 0;
  };

  explicit Subaperture(std::span<const CompressedPulse> pulses);

  /// False for pulses that stand still, or that differ much in carrier or sampling.
  bool can_merge() const { return can_merge_; }

  std::span<const CompressedPulse> pulses() const { return pulses_; }
  const CompressedPulse& middle() const { return pulses_[pulses_.size() / 2]; }
  Antennas at(double u) const;

  /// Returns the fitted path at which the echoes start.
  double first_m(double u) const;

  /// No echo starts further than this from `first_m`.
  double first_deviation_m() const { return first_deviation_m_; }

  /// The most segments in a metre of any pulse, which has the shortest echo.
  double max_segments_per_m() const { return max_segments_per_m_; }

  /// No pulse's carrier differs from the middle one's by more than this.
  double carrier_deviation_turns_per_m() const { return carrier_deviation_turns_per_m_; }

  /// The root mean square of the pulses' deviations from the fit.
  const Deviation& residual() const { return residual_; }
  /// The largest deviations of any pulse from `at(0)`.
  const Deviation& reach() const { return reach_; }

  /// Appends the antennas of so many nodes, and their weights in each pulse's interpolation as [pulse][node].
  void add_nodes(const NodeSets& sets, int count, std::vector<Antennas>& antennas, std::vector<float>& weights) const;

 private:
  static constexpr int terms = 4;

  bool find_positions();
  void fit();

  std::span<const CompressedPulse> pulses_;
  std::vector<double> positions_;
  std::array<Antennas, terms> coefficients_{};
  std::array<double, terms> first_terms_m_{};
  double first_deviation_m_ = 0;
  double max_segments_per_m_ = 0;
  double carrier_deviation_turns_per_m_ = 0;
  Deviation residual_;
  Deviation reach_;
  bool can_merge_ = false;
};

}  // namespace wakeline::imaging
