#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace wakeline::imaging {

/// The number of nodes is a multiple of this, so that their weights load as vectors.
inline constexpr int node_multiple = 4;
inline constexpr int min_nodes = 8;
inline constexpr int max_nodes = 32;

/// Interpolates exp(i·c·u) from a few nodes, for u from −1 to 1. The weights have the least squared error over all c up
/// to a bandwidth, which takes about a third fewer nodes than a polynomial would.
class NodeSets {
 public:
  /// Finds the widest band for each number of nodes, at which no u has more than this error power.
  explicit NodeSets(double error_power);

  double error_power() const { return error_power_; }

  /// Returns the fewest nodes that serve every c up to `bandwidth_rad`.
  std::optional<int> count_for(double bandwidth_rad) const;

  /// Returns the u of so many nodes.
  static std::vector<double> positions(int count);

  /// Appends the weights of so many nodes at each of some u, as [u][node].
  void add_weights(int count, std::span<const double> at, std::vector<float>& weights) const;

 private:
  double error_power_;
  std::array<double, max_nodes / node_multiple + 1> bandwidths_rad_{};
};

}  // namespace wakeline::imaging
