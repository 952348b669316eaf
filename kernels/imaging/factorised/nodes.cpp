#include "kernels/imaging/factorised/nodes.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "kernels/geometry/constants.hpp"

namespace wakeline::imaging {
namespace {

/// Solves the normal equations of one set of nodes and one band.
class LeastSquares {
 public:
  LeastSquares(int count, double bandwidth_rad) : nodes_(NodeSets::positions(count)), bandwidth_rad_(bandwidth_rad) {
    // This noise power at the nodes keeps the equations regular, and is far under any accuracy.
    constexpr double ridge = 1e-12;
    Eigen::MatrixXd normal(count, count);
    for (int node = 0; node < count; ++node) {
      normal.col(node) = correlations(nodes_[node]);
      normal(node, node) += ridge;
    }
    solver_.compute(normal);
  }

  Eigen::VectorXd weights(double u) const { return solver_.solve(correlations(u)); }

  double max_error_power() const {
    // The error is even in u, and this gives each of its lobes several probes.
    constexpr int probes = 64;
    double largest = 0;
    for (int probe = 0; probe <= probes; ++probe) {
      const Eigen::VectorXd own = correlations(std::cos(geometry::pi / 2 * probe / probes));
      largest = std::max(largest, 1 - solver_.solve(own).dot(own));
    }
    return largest;
  }

 private:
  Eigen::VectorXd correlations(double u) const {
    Eigen::VectorXd values(nodes_.size());
    std::ranges::transform(nodes_, values.begin(), [&](double node) {
      const double radians = bandwidth_rad_ * (u - node);
      return radians == 0 ? 1 : std::sin(radians) / radians;
    });
    return values;
  }

  std::vector<double> nodes_;
  double bandwidth_rad_;
  Eigen::LLT<Eigen::MatrixXd> solver_;
};

}  // namespace

NodeSets::NodeSets(double error_power) : error_power_(error_power) {
  // The search starts from Nyquist's band, and ends within a thousandth of it.
  constexpr int halvings = 10;
  for (int count = min_nodes; count <= max_nodes; count += node_multiple) {
    double& bandwidth_rad = bandwidths_rad_[count / node_multiple];
    for (int halving = 1; halving <= halvings; ++halving) {
      const double wider_rad = bandwidth_rad + std::ldexp(geometry::pi / 2 * count, -halving);
      if (LeastSquares(count, wider_rad).max_error_power() < error_power) bandwidth_rad = wider_rad;
    }
  }
}

std::optional<int> NodeSets::count_for(double bandwidth_rad) const {
  for (int count = min_nodes; count <= max_nodes; count += node_multiple) {
    if (bandwidth_rad < bandwidths_rad_[count / node_multiple]) return count;
  }
  return std::nullopt;
}

std::vector<double> NodeSets::positions(int count) {
  // Kosloff and Tal-Ezer's map evens out Chebyshev's nodes. At this strength, the weights do not amplify noise.
  const double strength = 1 - 1.0 / count;
  std::vector<double> nodes(count);
  for (int node = 0; node < count; ++node)
    nodes[node] = std::asin(-strength * std::cos(geometry::pi * (node + 0.5) / count)) / std::asin(strength);
  return nodes;
}

void NodeSets::add_weights(int count, std::span<const double> at, std::vector<float>& weights) const {
  const LeastSquares fit(count, bandwidths_rad_[count / node_multiple]);
  for (const double u : at) {
    for (const double weight : fit.weights(u)) weights.push_back(static_cast<float>(weight));
  }
}

}  // namespace wakeline::imaging
