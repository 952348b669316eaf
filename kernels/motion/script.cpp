#include "kernels/motion/script.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

namespace wakeline::motion {
namespace {

/// A time in steps. What is a whole number but for rounding becomes one.
double in_steps(double time_s, double step_s) {
  const double steps = least(time_s / step_s, most_steps);
  return std::abs(steps - std::round(steps)) < 1e-6 ? std::round(steps) : steps;
}

class Compiler {
 public:
  Compiler(const Scenario& scenario, Tables<Values>& tables) : scenario_(scenario), tables_(tables) {}

  /// Returns the latest time at which one of them may end, in steps.
  double add(const Targets& targets) {
    const double start = steps(targets.start_s.low);
    const bool goes_by_steps =
        std::holds_alternative<Limits>(targets.conduct) || std::holds_alternative<Driving>(targets.conduct);
    const int origin = static_cast<int>(targets.start_s.fixed() && !goes_by_steps ? start : std::ceil(start));
    const int origins = std::max(1, static_cast<int>(steps(targets.start_s.high)) - origin + 1);
    lateness_ = most(0, start - origin);
    // What lasts a fixed time is cut here, so that it may end between two steps.
    const double life_s =
        least(targets.duration_s.high, scenario_.duration_s - (origin + lateness_) * scenario_.step_s);
    end_ = steps(lateness_ * scenario_.step_s + most(0, life_s));
    if (!targets.duration_s.fixed()) end_ = std::floor(end_);

    group_ = {.timing = {origin, origins, lateness_ > 0, most_steps, 1}, .start = targets.start};
    std::visit([&](const auto& conduct) { take(conduct); }, targets.conduct);
    Timing& timing = group_.timing;
    timing.whole_steps = static_cast<int>(end_);
    timing.tail_s = (end_ - timing.whole_steps) * scenario_.step_s;
    if (!targets.duration_s.fixed()) {
      const auto longest = static_cast<int>(steps(targets.duration_s.high));
      timing.length = std::min(longest, static_cast<int>(std::ceil(steps(targets.duration_s.low))));
      timing.lengths = longest - timing.length + 1;
    }
    tables_.groups.push_back(group_);
    return origin + (origins - 1.0) + end_;
  }

 private:
  double steps(double time_s) const { return in_steps(time_s, scenario_.step_s); }

  void add_piece(const Leg& leg, double share, const Leg* entered_from) {
    Piece& piece = tables_.pieces.emplace_back(piece_of(leg, share * scenario_.step_s, scenario_.step_s));
    if (entered_from == nullptr) return;
    piece.enters = true;
    piece.sets_acceleration = leg.acceleration.has_value();
    piece.acceleration = leg.acceleration.value_or(Vec3{});
    piece.sets_climb = leg.climb_mps || entered_from->climb_mps;
    piece.climb_mps = leg.climb_mps.value_or(0);
  }

  void take(const std::vector<Leg>& legs) {
    group_.first = static_cast<int>(tables_.stretches.size());
    group_.opening = static_cast<int>(tables_.pieces.size());
    add_piece(legs[0], 0, legs.data());
    int first_piece = group_.opening + 1;
    const auto close_stretch = [&](double end) {
      const auto next = static_cast<int>(tables_.pieces.size());
      tables_.stretches.push_back({static_cast<int>(end), first_piece, next - first_piece});
      first_piece = next;
    };

    double now = lateness_;
    long double elapsed_s = lateness_ * scenario_.step_s;
    const Leg* previous = legs.data();
    for (const Leg& leg : legs) {
      const double until = least(end_, steps(static_cast<double>(elapsed_s += leg.duration_s)));
      for (bool enters = true; now < until; enters = false) {
        const bool whole = !enters && until - now >= 1;
        const double next = whole ? std::floor(until) : least(until, std::floor(now) + 1);
        add_piece(leg, whole ? 1 : next - now, enters ? std::exchange(previous, &leg) : nullptr);
        now = next;
        if (next == std::floor(next)) close_stretch(next);
      }
    }
    end_ = now;
    if (now != std::floor(now)) close_stretch(std::ceil(now));
    group_.count = static_cast<int>(tables_.stretches.size()) - group_.first;
  }

  void take(const Limits& limits) {
    group_.limits = limits;
    end_ = std::floor(end_);
  }

  void take(const Driving& driving) {
    take(driving.limits);
    const std::vector<Span>& spans = driving.roads->spans();
    const auto [entry, is_new] = roads_.try_emplace(driving.roads.get());
    Laid& laid = entry->second;
    if (is_new) {
      laid = {static_cast<int>(tables_.spans.size()), static_cast<int>(tables_.starts_m.size())};
      std::ranges::copy(spans, std::back_inserter(tables_.spans));
      std::ranges::copy(driving.roads->starts_m(), std::back_inserter(tables_.starts_m));
    }
    group_.first = laid.first_span;
    group_.first_start = laid.first_start;
    group_.starts = static_cast<int>(driving.roads->starts_m().size());
    group_.spot = driving.spot.value_or(Roads::Spot{-1, 0});
    const Limits& limits = driving.limits;
    group_.sway_m =
        least(limits.across_std_m / 0.4, greatest_sway_m(limits.speed_mps.high, limits.accel_mps2, limits.wander_s));
  }

  void take(const std::vector<Fix>& fixes) {
    group_.first = static_cast<int>(tables_.fixes.size());
    group_.count = static_cast<int>(fixes.size());
    std::ranges::copy(fixes, std::back_inserter(tables_.fixes));
    end_ = std::floor(end_);
  }

  /// Where some roads are in the tables.
  struct Laid {
    int first_span;
    int first_start;
  };

  const Scenario& scenario_;
  Tables<Values>& tables_;
  std::map<const Roads*, Laid> roads_;
  Group group_{};
  double lateness_ = 0;  ///< In steps from the origin,
  double end_ = 0;       ///< as is this.
};

}  // namespace

Script::Script(const Scenario& scenario) {
  Compiler compiler(scenario, tables);
  double end = 0;
  for (const Targets& targets : scenario.targets) end = most(end, compiler.add(targets));
  if (scenario.duration_s < unlimited) end = in_steps(scenario.duration_s, scenario.step_s);
  if (end >= most_steps) throw std::invalid_argument("has 2,000,000,000 steps or more; shorten it, or lengthen step_s");
  clock = {scenario.step_s, end * scenario.step_s, static_cast<int>(end)};
}

}  // namespace wakeline::motion
