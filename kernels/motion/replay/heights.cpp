#include "kernels/motion/replay/heights.hpp"

#include <algorithm>

#include "kernels/motion/replay/outliers.hpp"

namespace wakeline::motion {
namespace {

using namespace geometry;

/// An airliner's steep descent, and the vertical acceleration that its passengers are spared. A craft gets more where
/// its reports show that it keeps up more.
constexpr double usual_climb_mps = 30;
constexpr double usual_vertical_accel_mps2 = 2;
constexpr double max_over_sustained = 2;

/// ADS-B's heights come in steps of up to 100 ft, and are up to this much older than its positions.
constexpr double height_noise_m = 25;
constexpr double height_lag_s = 2;

/// An aircraft leaves the ground or meets it no faster than this, unless it climbs faster next.
constexpr double takeoff_climb_mps = 15;

/// More reports of the ground than this in a row are taken for an airfield, and fewer for a fault.
constexpr int max_false_ground_reports = 2;

/// One that keeps up a steep climb has no power left to double it.
double top_climb_mps(double sustained_mps) {
  constexpr double min_margin_fraction = 0.2;
  const double margin_mps = max_of(usual_climb_mps, min_margin_fraction * sustained_mps);
  return max_of(usual_climb_mps, min_of(max_over_sustained * sustained_mps, sustained_mps + margin_mps));
}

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

/// A height that is not known lies on the line between its neighbours'.
void fill_heights(std::span<Knot> knots) {
  const auto is_known = [](const Knot& knot) { return !std::isnan(knot.position.z); };
  for (auto first = knots.begin(); (first = std::find_if_not(first, knots.end(), is_known)) != knots.end();) {
    const auto end = std::find_if(first, knots.end(), is_known);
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
    knots[i].velocity.z = clamp_abs(std::lerp(in, out, fraction), limit);
  }
}

}  // namespace

int clean_heights(std::span<Knot> knots, const HeightCleaning& cleaning) {
  std::vector<Knot*> known;
  for (Knot& knot : knots) {
    if (!std::isnan(height(knot))) known.push_back(&knot);
  }
  const auto reported = std::ssize(known);
  std::vector<Knot> samples;
  const auto drop_unknown = [&] {
    std::erase_if(known, [](Knot* knot) { return std::isnan(height(*knot)); });
    samples.clear();
    for (const Knot* knot : known) samples.push_back(*knot);
  };
  const auto keep_only = [&](const std::vector<bool>& kept) {
    for (std::size_t i = 0; i < known.size(); ++i) height(*known[i]) = kept[i] ? height(*known[i]) : absent;
    drop_unknown();
  };
  if (cleaning.zero_is_ground) raise_ground(known);
  drop_unknown();

  const SplineLimits shown = sustained_motion(samples, min_of(position_noise_m(samples), height_noise_m));
  const SplineLimits limits{
      cleaning.max_accel_mps2.value_or(max_of(usual_vertical_accel_mps2, max_over_sustained * shown.accel_mps2)),
      cleaning.max_climb_mps.value_or(top_climb_mps(shown.speed_mps))};
  keep_only(longest_chain(static_cast<int>(samples.size()), [&](int from, int to) {
    return std::abs(height(samples[to]) - height(samples[from])) <=
           limits.speed_mps * (samples[to].time_s - samples[from].time_s + height_lag_s) + 2 * height_noise_m;
  }));
  keep_only(without_spikes(samples, {limits.accel_mps2, height_noise_m, 0}));
  fill_heights(knots);
  set_climbs(knots);
  limit_spline(knots, limits);
  return static_cast<int>(reported - std::ssize(known));
}

}  // namespace wakeline::motion
