#include "kernels/motion/replay/heights.hpp"

#include <algorithm>

#include "kernels/motion/replay/outliers.hpp"
#include "kernels/motion/replay/reported_climbs.hpp"

namespace wakeline::motion {
namespace {

using namespace geometry;

/// An airliner's steep descent, and the vertical acceleration that its passengers are spared. A craft gets more where
/// its reports show that it keeps up more.
constexpr double usual_climb_mps = 30;
constexpr double usual_vertical_accel_mps2 = 2;
constexpr double max_over_sustained = 2;

/// A climb may peak this much above what the heights show, or by this factor above what they or the rates show.
constexpr double climb_margin_mps = 15;
constexpr double peak_climb_factor = 1.1;

/// No aircraft pulls more than about 6 g for seconds.
constexpr double aircraft_vertical_accel_mps2 = 60;

/// A helicopter climbs this fast in a hover. Beyond that, an aircraft's path is at most this steep, about 60°.
constexpr double hover_climb_mps = 10;
constexpr double max_gradient = 1.7;

/// ADS-B's heights are up to this much older than its positions.
constexpr double height_lag_s = 2;

/// Over a shorter time, changes of that lag pass for a rate of climb.
constexpr double min_telling_interval_s = 5;

/// A height that repeats the last may be frozen, so it counts for this much of a new one.
constexpr double repeat_weight = 0.1;

/// An aircraft leaves the ground or meets it no faster than this, unless it climbs faster next.
constexpr double takeoff_climb_mps = 15;

/// More reports of the ground than this in a row are taken for an airfield, and fewer for a fault.
constexpr int max_false_ground_reports = 2;

double& height(Knot& knot) { return knot.position.z; }

/// Gives a run of reports from the ground the height of the flight beside it, if that is too high to reach from 0.
void raise_ground(std::vector<Knot*>& known) {
  const auto is_ground = [](Knot* knot) { return height(*knot) == 0; };
  for (auto first = known.begin(); (first = std::find_if(first, known.end(), is_ground)) != known.end();) {
    const auto end = std::find_if_not(first, known.end(), is_ground);
    double lowest_m = unlimited;
    bool is_beyond_reach = false;
    const auto consider = [&](const Knot& ground, const Knot& aloft, const Knot* next) {
      const double next_mps = next == nullptr ? 0 : max_over_sustained * std::abs(mean_velocity(aloft, *next).z);
      const double reach_m =
          max_of(takeoff_climb_mps, next_mps) * (std::abs(aloft.time_s - ground.time_s) + height_lag_s);
      is_beyond_reach = is_beyond_reach || aloft.position.z > reach_m + height_noise_m;
      lowest_m = min_of(lowest_m, aloft.position.z);
    };
    if (first != known.begin()) consider(**first, *first[-1], first - known.begin() > 1 ? first[-2] : nullptr);
    if (end != known.end()) consider(*end[-1], **end, known.end() - end > 1 ? end[1] : nullptr);
    const double level_m = end - first > max_false_ground_reports ? lowest_m : absent;
    for (; first != end; ++first) height(**first) = is_beyond_reach ? level_m : 0;
  }
}

/// A height that is not known follows the reported rates, or else lies on the line between its neighbours'.
void fill_heights(std::span<Knot> knots, const ReportedClimbs& climbs) {
  const auto is_known = [](const Knot& knot) { return !std::isnan(knot.position.z); };
  for (auto first = knots.begin(); (first = std::find_if_not(first, knots.end(), is_known)) != knots.end();) {
    const auto end = std::find_if(first, knots.end(), is_known);
    if (first != knots.begin() && end != knots.end() &&
        climbs.bridge(knots, first - 1 - knots.begin(), end - knots.begin()))
      continue;
    const Knot from = first != knots.begin() ? first[-1] : (end != knots.end() ? *end : Knot{});
    const Knot to = end != knots.end() ? *end : from;
    for (; first != end; ++first) {
      const double fraction = to.time_s > from.time_s ? (first->time_s - from.time_s) / (to.time_s - from.time_s) : 0;
      height(*first) = std::lerp(from.position.z, to.position.z, fraction);
    }
  }
}

/// The slope of a parabola through the neighbours. It is held to three times the lower secant, beyond which a cubic
/// overshoots.
void set_climbs(std::span<Knot> knots) {
  for (std::size_t i = 0; i < knots.size(); ++i) {
    const Knot& before = knots[i > 0 ? i - 1 : 1];
    const Knot& after = knots[i + 1 < knots.size() ? i + 1 : i - 1];
    const double in = mean_velocity(before, knots[i]).z;
    const double out = mean_velocity(knots[i], after).z;
    const double in_s = std::abs(knots[i].time_s - before.time_s);
    const double fraction = in_s / (in_s + std::abs(after.time_s - knots[i].time_s));
    const double limit = in * out > 0 ? 3 * min_of(std::abs(in), std::abs(out)) : 0;
    knots[i].velocity = {0, 0, clamp_abs(std::lerp(in, out, fraction), limit)};
  }
}

class HeightCleaner {
 public:
  HeightCleaner(std::vector<Knot> reports, std::span<const Knot> level, const HeightCleaning& cleaning)
      : knots_(std::move(reports)), level_(level), cleaning_(cleaning), climbs_(knots_) {
    for (Knot& knot : knots_) known_.push_back(&knot);
    drop_unknown();
  }

  CleanHeights clean() {
    const std::size_t reported = known_.size();
    if (cleaning_.zero_is_ground) raise_ground(known_);
    drop_unknown();
    drop_frozen();
    const SplineLimits limits = craft_limits();
    drop_unreachable(limits.speed_mps);
    keep_only(without_spikes(samples(), {limits.accel_mps2, height_noise_m, 0}));

    CleanHeights result{.wrong = static_cast<int>(reported - known_.size()), .limits = limits};
    for (Knot& knot : knots_) result.kept_m.push_back(height(knot));
    fill_heights(knots_, climbs_);
    set_climbs(knots_);
    result.excessive = limit_spline(knots_, segment_limits(limits), Tension::taut);
    result.knots = std::move(knots_);
    return result;
  }

 private:
  std::size_t index_of(const Knot* knot) const { return knot - knots_.data(); }
  bool is_repeat(std::size_t i) const { return i > 0 && height(*known_[i]) == height(*known_[i - 1]); }

  std::vector<Knot> samples() const {
    std::vector<Knot> copies;
    for (const Knot* knot : known_) copies.push_back(*knot);
    return copies;
  }

  void drop_unknown() {
    std::erase_if(known_, [](Knot* knot) { return std::isnan(height(*knot)); });
  }

  void keep_only(const std::vector<bool>& kept) {
    for (std::size_t i = 0; i < known_.size(); ++i) height(*known_[i]) = kept[i] ? height(*known_[i]) : absent;
    drop_unknown();
  }

  /// A frozen height may have been right at the start of its run or at the end, so all of it goes. A run at either end
  /// of the track keeps its outermost report.
  void drop_frozen() {
    std::vector<bool> kept(known_.size(), true);
    for (std::size_t first = 0, end = 1; first < known_.size(); first = end++) {
      while (end < known_.size() && is_repeat(end)) ++end;
      if (!climbs_.moves(index_of(known_[first]), index_of(known_[end - 1]))) continue;
      for (std::size_t i = first; i < end; ++i) kept[i] = i == first && (first == 0 || end == known_.size());
    }
    keep_only(kept);
  }

  /// Only new heights show what the craft can do. Those that freeze and then jump would show far more, and so would
  /// any that are close enough in time for their lag to matter.
  SplineLimits craft_limits() const {
    std::vector<Knot> fresh;
    for (std::size_t i = 0; i < known_.size(); ++i) {
      const bool is_apart =
          fresh.empty() || !cleaning_.is_aircraft || known_[i]->time_s - fresh.back().time_s >= min_telling_interval_s;
      if (is_apart && !is_repeat(i)) fresh.push_back(*known_[i]);
    }
    const SplineLimits shown = sustained_motion(fresh, min_of(position_noise_m(fresh), height_noise_m));
    SplineLimits limits{max_over_sustained * shown.accel_mps2,
                        min_of(max_of(shown.speed_mps + climb_margin_mps, peak_climb_factor * shown.speed_mps),
                               max_over_sustained * shown.speed_mps)};
    if (climbs_.are_known()) {
      const SplineLimits reported = climbs_.shown();
      limits = {max_over_sustained * reported.accel_mps2, peak_climb_factor * reported.speed_mps};
    }
    // An aircraft climbs on the speed that it has, so it is no faster upwards than it has been on the level.
    if (cleaning_.is_aircraft) {
      limits = {min_of(limits.accel_mps2, aircraft_vertical_accel_mps2),
                min_of(limits.speed_mps, sustained_motion(level_, 0).speed_mps)};
    }
    return {cleaning_.max_accel_mps2.value_or(max_of(usual_vertical_accel_mps2, limits.accel_mps2)),
            cleaning_.max_climb_mps.value_or(max_of(usual_climb_mps, limits.speed_mps))};
  }

  void drop_unreachable(double climb_mps) {
    std::vector<double> reach_m{0};
    for (std::size_t i = 1; i < level_.size(); ++i) {
      const double flown_mps = max_of(hover_climb_mps, max_gradient * length(mean_velocity(level_[i - 1], level_[i])));
      const bool is_bound = cleaning_.is_aircraft && !cleaning_.max_climb_mps;
      reach_m.push_back(reach_m.back() + (is_bound ? min_of(climb_mps, flown_mps) : climb_mps) *
                                             (level_[i].time_s - level_[i - 1].time_s));
    }
    std::vector<double> weights;
    for (std::size_t i = 0; i < known_.size(); ++i) weights.push_back(is_repeat(i) ? repeat_weight : 1);
    keep_only(heaviest_chain(weights, [&](int from, int to) {
      return std::abs(height(*known_[to]) - height(*known_[from])) <= reach_m[index_of(known_[to])] -
                                                                          reach_m[index_of(known_[from])] +
                                                                          climb_mps * height_lag_s + 2 * height_noise_m;
    }));
  }

  /// Of a limit that the user has set, the heights get what the level motion leaves.
  std::vector<SplineLimits> segment_limits(const SplineLimits& limits) const {
    std::vector<SplineLimits> all(knots_.size() - 1, limits);
    for (std::size_t i = 0; i < all.size() && cleaning_.max_accel_mps2; ++i) {
      const double level_fraction = peak_accel_mps2(level_[i], level_[i + 1]) / limits.accel_mps2;
      if (level_fraction < 1) all[i].accel_mps2 *= std::sqrt(1 - level_fraction * level_fraction);
    }
    return all;
  }

  std::vector<Knot> knots_;
  std::span<const Knot> level_;
  const HeightCleaning& cleaning_;
  ReportedClimbs climbs_;
  std::vector<Knot*> known_;  ///< The knots whose heights are still taken to be right.
};

}  // namespace

CleanHeights clean_heights(std::vector<Knot> reports, std::span<const Knot> level, const HeightCleaning& cleaning) {
  return HeightCleaner(std::move(reports), level, cleaning).clean();
}

}  // namespace wakeline::motion
