#include "kernels/motion/replay/outliers.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace wakeline::motion {
namespace {

using geometry::Vec3;

/// A chain may resume from each of so many reports before, from ever fewer of the earlier ones, from the last report
/// before each of so many breaks, or from the best one so far.
constexpr int max_skipped = 32;

/// A spike is shorter than so many reports.
constexpr int max_stride = 8;

/// A craft keeps up its highest acceleration for about this long. Over longer times its velocity is a random walk.
constexpr double manoeuvre_s = 10;

/// A spike bends a track at three reports, and the middle one has two thirds of the cost. So no bend below this is one.
constexpr double min_spike_bend = 0.3;

/// A second difference of noisy positions stays within this many times `position_noise_m`.
constexpr double max_second_difference = 6;

/// Noise hides a manoeuvre in dense reports, so they are also looked at so many times sparser, again and again.
constexpr std::size_t thinning = 4;

/// A craft that stood for even one report makes half of its speed or less from there to its next position. One whose
/// report was stale makes all of it, but for the jitter of the times.
constexpr double min_unstopped_fraction = 0.6;

/// Two intervals confirm a speed only up to this many times what the third agrees with.
constexpr double max_over_agreed = 2;

Vec3 acceleration(const Knot& before, const Knot& at, const Knot& after) {
  return (mean_velocity(at, after) - mean_velocity(before, at)) * (2 / (after.time_s - before.time_s));
}

/// A second difference of the positions, divided by this, is their acceleration.
double squared_step_s2(const Knot& before, const Knot& at, const Knot& after) {
  return (at.time_s - before.time_s) * (after.time_s - at.time_s);
}

/// Returns the part of a vector that exceeds a length.
Vec3 beyond(const Vec3& vector, double noise) {
  return length(vector) > noise ? vector * (1 - noise / length(vector)) : Vec3{};
}

Vec3 certain_acceleration(const Knot& before, const Knot& at, const Knot& after, double noise_m) {
  return beyond(acceleration(before, at, after), max_second_difference * noise_m / squared_step_s2(before, at, after));
}

/// The square of the change of velocity at a report, in units of what a manoeuvre and the noise explain.
double bend(const Knot& before, const Knot& at, const Knot& after, const SpikeScale& scale) {
  const Vec3 in = mean_velocity(before, at);
  const Vec3 out = mean_velocity(at, after);
  const double time_s = (after.time_s - before.time_s) / 2;
  const double noise_m = scale.noise_m + scale.noise_s * length(mean_velocity(before, after));
  const double noise_mps = noise_m * (1 / (at.time_s - before.time_s) + 1 / (after.time_s - at.time_s));
  return dot(out - in, out - in) /
         (scale.accel_mps2 * scale.accel_mps2 * time_s * std::min(time_s, manoeuvre_s) + noise_mps * noise_mps);
}

/// The size that three vectors have in common, which is 0 if any two oppose each other.
double agreed(const std::array<Vec3, 3>& last) {
  const double least = std::min({dot(last[0], last[1]), dot(last[1], last[2]), dot(last[0], last[2])});
  return std::min({std::sqrt(std::max(0.0, least)), length(last[0]), length(last[1]), length(last[2])});
}

/// The middle one of three sizes. That is nearer to a short peak than the least is, and a single jump does not move it.
double confirmed(const std::array<Vec3, 3>& last) {
  std::array sizes{length(last[0]), length(last[1]), length(last[2])};
  std::ranges::sort(sizes);
  return std::min(sizes[1], max_over_agreed * agreed(last));
}

}  // namespace

std::vector<bool> heaviest_chain(std::span<const double> weights, const std::function<bool(int, int)>& follows) {
  const int count = static_cast<int>(weights.size());
  std::vector<double> totals(weights.begin(), weights.end());
  std::vector<int> before(count, -1);
  std::vector<int> breaks;
  int best = 0;
  for (int to = 1; to < count; ++to) {
    const auto consider = [&](int from) {
      const double total = totals[from] + weights[to];
      if (total > totals[to] && follows(from, to)) totals[to] = total, before[to] = from;
    };
    consider(best);
    if (before[to] != best) {
      for (int skip = 1; skip <= to; skip += 1 + skip / max_skipped) consider(to - skip);
      std::for_each(breaks.end() - std::min<std::ptrdiff_t>(max_skipped, std::ssize(breaks)), breaks.end(), consider);
    }
    if (before[to] != to - 1 && before[to - 1] == to - 2) breaks.push_back(to - 1);
    if (totals[to] > totals[best]) best = to;
  }
  std::vector<bool> kept(count);
  for (int i = best; i >= 0 && count > 0; i = before[i]) kept[i] = true;
  return kept;
}

std::vector<bool> stale_reports(std::span<const Knot> knots, double noise_m, double max_stopping_mps) {
  std::vector<std::size_t> fresh;
  for (std::size_t i = 0; i < knots.size(); ++i) {
    if (fresh.empty() || knots[i].position != knots[fresh.back()].position) fresh.push_back(i);
  }
  const auto speed_after = [&](std::ptrdiff_t run) {
    if (run < 0 || run + 1 >= std::ssize(fresh)) return geometry::unlimited;
    const Knot& from = knots[fresh[run]];
    const Knot& to = knots[fresh[run + 1]];
    return to.time_s > from.time_s ? length(mean_velocity(from, to)) : geometry::unlimited;
  };
  std::vector<bool> stale(knots.size());
  for (std::ptrdiff_t run = 0; run < std::ssize(fresh); ++run) {
    const Knot& first = knots[fresh[run]];
    const bool is_last = run + 1 == std::ssize(fresh);
    const std::size_t end = is_last ? knots.size() : fresh[run + 1];
    const double beside_mps = std::min(speed_after(run - 1), speed_after(run + 1));
    const bool moves_on = is_last ? beside_mps > max_stopping_mps && beside_mps < geometry::unlimited
                                  : length(knots[end].position - first.position) > noise_m &&
                                        speed_after(run) > min_unstopped_fraction * beside_mps;
    for (std::size_t i = fresh[run]; i < end && moves_on; ++i) stale[i] = knots[i].time_s > first.time_s;
  }
  return stale;
}

/// Noise makes second differences that follow each other point opposite ways.
double position_noise_m(std::span<const Knot> knots) {
  std::vector<double> products;
  Vec3 last;
  for (std::size_t i = 2; i < knots.size(); ++i) {
    const Vec3 difference =
        acceleration(knots[i - 2], knots[i - 1], knots[i]) * squared_step_s2(knots[i - 2], knots[i - 1], knots[i]);
    if (i > 2) products.push_back(-dot(last, difference));
    last = difference;
  }
  if (products.empty()) return 0;
  const auto middle = products.begin() + (std::ssize(products) - 1) / 2;
  std::ranges::nth_element(products, middle);
  return std::sqrt(std::max(0.0, *middle));
}

double certain_accel_mps2(const Knot& before, const Knot& at, const Knot& after, double noise_m) {
  return length(certain_acceleration(before, at, after, noise_m));
}

SplineLimits sustained_motion(std::span<const Knot> knots, double noise_m, double max_thinned_speed_s) {
  SplineLimits highest{0, 0};
  for (std::size_t stride = 1; stride < knots.size(); stride *= thinning) {
    std::array<Vec3, 3> velocities;
    std::array<Vec3, 3> accelerations;
    for (std::size_t i = stride; i < knots.size(); i += stride) {
      const Knot& at = knots[i - stride];
      const std::size_t slot = i / stride % 3;
      velocities[slot] = beyond(mean_velocity(at, knots[i]), noise_m / (knots[i].time_s - at.time_s));
      if (i > stride) accelerations[slot] = certain_acceleration(knots[i - 2 * stride], at, knots[i], noise_m);
      highest.accel_mps2 = std::max(highest.accel_mps2, agreed(accelerations));
      if (stride == 1 || knots[i].time_s - at.time_s <= max_thinned_speed_s)
        highest.speed_mps = std::max(highest.speed_mps, confirmed(velocities));
    }
  }
  return highest;
}

std::vector<bool> without_spikes(std::span<const Knot> knots, const SpikeScale& scale) {
  const int count = static_cast<int>(knots.size());
  bool is_smooth = true;
  for (int i = 2; i < count && is_smooth; ++i)
    is_smooth = bend(knots[i - 2], knots[i - 1], knots[i], scale) < min_spike_bend;
  std::vector<bool> kept(count, is_smooth);
  if (is_smooth) return kept;

  // A state is a kept report, and the stride from the one kept before. Stride 0 means that there is none.
  using Strides = std::array<double, max_stride + 1>;
  std::vector<Strides> costs(count);
  std::vector<std::array<std::uint8_t, max_stride + 1>> earlier(count);
  double lowest = geometry::unlimited;
  std::pair<int, int> end;
  for (int to = 0; to < count; ++to) {
    costs[to].fill(geometry::unlimited);
    if (to < max_stride) costs[to][0] = to;
    for (int stride = 1; stride <= std::min(to, max_stride); ++stride) {
      const int at = to - stride;
      for (int back = 0; back <= max_stride; ++back) {
        double cost = costs[at][back] + (stride - 1);
        if (cost < costs[to][stride] && back > 0) cost += bend(knots[at - back], knots[at], knots[to], scale);
        if (cost < costs[to][stride]) costs[to][stride] = cost, earlier[to][stride] = static_cast<std::uint8_t>(back);
      }
      const double total = costs[to][stride] + (count - 1 - to);
      if (count - to <= max_stride && total < lowest) lowest = total, end = {to, stride};
    }
  }
  for (auto [at, stride] = end; !kept[at];) {
    kept[at] = true;
    at -= std::exchange(stride, earlier[at][stride]);
  }
  return kept;
}

}  // namespace wakeline::motion
