#pragma once

#include <algorithm>
#include <numeric>

#include "kernels/navigation/planner.hpp"

namespace wakeline::navigation {

/// Finds the nearest of many arcs on the unit sphere, in a tree of balls.
class ArcIndex {
 public:
  struct Nearest {
    int arc = -1;
    double miss;
    double share = 0;
  };

  explicit ArcIndex(std::vector<Stroke> arcs) : arcs_(std::move(arcs)), order_(arcs_.size()), radii_(arcs_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    split(order_);
  }

  /// `allowed` has a flag for each arc, or none.
  Nearest nearest(const Vec3& point, double reach, const std::vector<bool>& allowed) const {
    Nearest best{-1, reach};
    look(order_, point, allowed, best);
    return best;
  }

 private:
  /// The middle arc stands for those on both sides of it, which lie within a radius of its start.
  void split(std::span<int> arcs) {  // NOLINT(misc-no-recursion): its depth is the logarithm of the count.
    if (arcs.empty()) return;
    const auto start = [&](int arc) { return arcs_[arc][0]; };
    const auto farthest = [&](const Vec3& from) {
      return start(std::ranges::max(arcs, {}, [&](int arc) { return dot(start(arc) - from, start(arc) - from); }));
    };
    const Vec3 end = farthest(start(arcs[0]));
    const Vec3 axis = end - start(arcs[0]);
    const std::size_t half = arcs.size() / 2;
    std::ranges::nth_element(arcs, arcs.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](int arc) { return dot(start(arc), axis); });
    for (const int arc : arcs)
      radii_[arcs[half]] =
          std::max(radii_[arcs[half]], length(start(arc) - start(arcs[half])) + length(arcs_[arc][1] - start(arc)));
    split(arcs.first(half));
    split(arcs.subspan(half + 1));
  }

  double gap(std::span<const int> arcs, const Vec3& point) const {
    return arcs.empty() ? motion::unlimited
                        : length(point - arcs_[arcs[arcs.size() / 2]][0]) - radii_[arcs[arcs.size() / 2]];
  }

  void look(std::span<const int> arcs, const Vec3& point, const std::vector<bool>& allowed,
            Nearest& best) const {  // NOLINT(misc-no-recursion)
    if (gap(arcs, point) > best.miss) return;
    const std::size_t half = arcs.size() / 2;
    const auto& [from, to] = arcs_[arcs[half]];
    const Vec3 ahead = unit(across(to - from, from));
    const double whole = std::atan2(dot(to - from, ahead), dot(to, from));
    const double angle = std::clamp(std::atan2(dot(point - from, ahead), dot(point, from)), 0.0, whole);
    const double miss = length(from * std::cos(angle) + ahead * std::sin(angle) - point);
    if (miss < best.miss && (allowed.empty() || allowed[arcs[half]])) best = {arcs[half], miss, angle / whole};
    std::array sides{arcs.first(half), arcs.subspan(half + 1)};
    if (gap(sides[1], point) < gap(sides[0], point)) std::swap(sides[0], sides[1]);
    for (const std::span<const int> side : sides) look(side, point, allowed, best);
  }

  std::vector<Stroke> arcs_;
  std::vector<int> order_;
  std::vector<double> radii_;
};

}  // namespace wakeline::navigation
