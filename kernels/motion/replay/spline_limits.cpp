#include "kernels/motion/replay/spline_limits.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <numeric>
#include <vector>

namespace wakeline::motion {
namespace {

/// An excess is brought down to this fraction of its limit. That leaves room for the Earth's curve and for what lies
/// between the samples of the speed.
constexpr double aimed_fraction = 0.92;
constexpr double allowed_fraction = 0.96;

/// A weight grows by at most this factor in a round, so that it does not pass by far what is needed.
constexpr double max_weight_growth = 4;

/// Real tracks need under 100 rounds. An excess spreads by a knot in each, so dense reports of a jump need more.
constexpr int max_rounds = 5000;

/// A segment's acceleration is linear, so it peaks at an end. Its velocity is a parabola, and is sampled so
/// densely that it passes the highest sample by at most 2.5%.
constexpr int accel_rows = 2;
constexpr int speed_rows = 9;
constexpr int rows = accel_rows + speed_rows;

/// A cubic swings out by this fraction of the way that a change of velocity at its end makes in its whole time.
constexpr double swing_fraction = 4.0 / 27;

/// What a row's quantity is made of: the position and the velocity at the segment's start, and then at its end.
Eigen::Vector4d row_factors(double time_s, int row) {
  if (row < accel_rows) {
    const double slope = (6 - 12 * row) / time_s;
    return Eigen::Vector4d(-slope, 6 * row - 4, slope, 6 * row - 2) / time_s;
  }
  const double at = (row - accel_rows) / (speed_rows - 1.0);
  const double slope = 6 * at * (1 - at) / time_s;
  return {-slope, (1 - at) * (1 - 3 * at), slope, at * (3 * at - 2)};
}

geometry::Vec3 quantity(const Knot& from, const Knot& to, const Eigen::Vector4d& factors) {
  return (to.position - from.position) * factors[2] + from.velocity * factors[1] + to.velocity * factors[3];
}

/// The penalty method: each bounded quantity has a weight on its square, which grows for as long as it is too large.
/// Only segments with weights tie their knots together, so each run of them is a small block-tridiagonal system.
class SplineLimiter {
 public:
  SplineLimiter(std::span<Knot> knots, std::span<const SplineLimits> limits, Tension tension)
      : knots_(knots),
        given_(knots.begin(), knots.end()),
        limits_(limits),
        tension_(tension),
        segments_(static_cast<int>(knots.size()) - 1),
        weights_(knots.size() * rows),
        tied_(segments_) {}

  std::vector<int> run() {
    std::vector<int> suspects(segments_);
    std::iota(suspects.begin(), suspects.end(), 0);
    std::vector<int> excessive;
    for (int round = 0; round < max_rounds && !suspects.empty(); ++round) {
      excessive.clear();
      for (const int segment : suspects) {
        if (raise_weights(segment)) excessive.push_back(segment);
      }
      suspects.clear();
      int last = -1;
      for (int first : excessive) {
        if (first < last) continue;
        last = first;
        while (first > 0 && tied_[first - 1]) --first;
        while (last < segments_ && tied_[last]) ++last;
        solve(first, last);
        const int from = std::max(first - 1, suspects.empty() ? 0 : suspects.back() + 1);
        for (int segment = from; segment <= std::min(last, segments_ - 1); ++segment) suspects.push_back(segment);
      }
    }
    excessive.clear();
    for (int segment = 0; segment < segments_; ++segment) {
      if (!holds(segment)) excessive.push_back(segment);
    }
    return excessive;
  }

 private:
  /// A knot's change of position and of velocity, along each axis.
  using Change = Eigen::Matrix<double, 2, 3>;

  double span_s(int segment) const { return given_[segment + 1].time_s - given_[segment].time_s; }

  /// A change of velocity costs as much as the way that it makes in half the time to the nearest knot.
  double velocity_cost(int knot) const {
    const auto [nearest_s, farthest_s] =
        std::minmax({span_s(std::max(knot - 1, 0)), span_s(std::min(knot, segments_ - 1))});
    const double time_s = std::max(nearest_s / 2, tension_ == Tension::taut ? swing_fraction * farthest_s : 0);
    return time_s * time_s;
  }

  Eigen::Vector4d factors(int segment, int row) const { return row_factors(span_s(segment), row); }

  double& weight(int segment, int row) { return weights_[std::size_t{1} * segment * rows + row]; }

  double used_fraction(int segment, int row) const {
    return length(quantity(knots_[segment], knots_[segment + 1], factors(segment, row))) /
           (row < accel_rows ? limits_[segment].accel_mps2 : limits_[segment].speed_mps);
  }

  bool holds(int segment) const {
    for (int row = 0; row < rows; ++row) {
      if (!(used_fraction(segment, row) <= allowed_fraction)) return false;
    }
    return true;
  }

  /// Returns whether the segment has an excess.
  bool raise_weights(int segment) {
    bool raised = false;
    for (int row = 0; row < rows; ++row) {
      const double used = used_fraction(segment, row);
      if (!(used > allowed_fraction)) continue;
      const Eigen::Vector4d own = factors(segment, row);
      // A weight w that acts alone divides its quantity by 1 + w · compliance.
      const double compliance =
          own.cwiseAbs2().dot(Eigen::Vector4d(1, 1 / velocity_cost(segment), 1, 1 / velocity_cost(segment + 1)));
      const double excess = used / aimed_fraction;
      double& own_weight = weight(segment, row);
      own_weight = std::max(own_weight * std::min(std::pow(excess, 3), max_weight_growth),
                            own_weight + (excess - 1) / compliance);
      tied_[segment] = raised = true;
    }
    return raised;
  }

  /// Solves for the knots from `first` to `last`, by block elimination.
  void solve(int first, int last) {
    couplings_.clear();
    changes_.clear();
    Eigen::Matrix2d diagonal = Eigen::Matrix2d::Zero();
    Change right = Change::Zero();
    for (int knot = first; knot <= last; ++knot) {
      Eigen::Matrix4d normal = Eigen::Matrix4d::Zero();
      Eigen::Matrix<double, 4, 3> pull = Eigen::Matrix<double, 4, 3>::Zero();
      for (int row = 0; row < rows && knot < last; ++row) {
        if (weight(knot, row) == 0) continue;
        const Eigen::Vector4d own = factors(knot, row);
        const geometry::Vec3 value = quantity(given_[knot], given_[knot + 1], own);
        normal += weight(knot, row) * own * own.transpose();
        pull -= weight(knot, row) * own * Eigen::RowVector3d(value.x, value.y, value.z);
      }
      diagonal += normal.topLeftCorner<2, 2>();
      diagonal.diagonal() += Eigen::Vector2d(1, velocity_cost(knot));
      const Eigen::Matrix2d inverse = diagonal.inverse();
      couplings_.emplace_back(inverse * normal.topRightCorner<2, 2>());
      changes_.emplace_back(inverse * (right + pull.topRows<2>()));
      diagonal = normal.bottomRightCorner<2, 2>() - normal.bottomLeftCorner<2, 2>() * couplings_.back();
      right = pull.bottomRows<2>() - normal.bottomLeftCorner<2, 2>() * changes_.back();
    }
    Change change = Change::Zero();
    for (int knot = last; knot >= first; --knot) {
      change = (changes_[knot - first] - couplings_[knot - first] * change).eval();
      knots_[knot].position = given_[knot].position + geometry::Vec3{change(0, 0), change(0, 1), change(0, 2)};
      knots_[knot].velocity = given_[knot].velocity + geometry::Vec3{change(1, 0), change(1, 1), change(1, 2)};
    }
  }

  std::span<Knot> knots_;
  std::vector<Knot> given_;
  std::span<const SplineLimits> limits_;
  Tension tension_;
  int segments_;
  std::vector<double> weights_;
  std::vector<bool> tied_;
  std::vector<Eigen::Matrix2d> couplings_;
  std::vector<Change> changes_;
};

}  // namespace

double peak_accel_mps2(const Knot& from, const Knot& to) {
  const auto at_end = [&](int row) { return length(quantity(from, to, row_factors(to.time_s - from.time_s, row))); };
  return std::max(at_end(0), at_end(1));
}

std::vector<int> limit_spline(std::span<Knot> knots, std::span<const SplineLimits> limits, Tension tension) {
  return knots.size() > 1 ? SplineLimiter(knots, limits, tension).run() : std::vector<int>{};
}

}  // namespace wakeline::motion
