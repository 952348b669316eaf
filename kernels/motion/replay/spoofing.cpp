#include "kernels/motion/replay/spoofing.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/motion/replay/outliers.hpp"

namespace wakeline::motion {
namespace {

struct SpoofingCuts {
  /// No helicopter or jet hovers above this height.
  double min_height_m = 6000;
  /// What cruises at the first of these speeds keeps over the second, even against a jet stream.
  double min_cruise_mps = 150;
  double max_slow_mps = 60;
  /// Speeds are measured over at least this time, so that jitter does not count.
  double min_stride_s = 5;
  /// Over a longer time, an aircraft in a turn may come back to where it was.
  double max_slow_stride_s = 30;
  /// The top of an aerobatic climb is slow for less than this.
  double min_slow_s = 60;
};
constexpr SpoofingCuts spoofing_cuts;

/// A report between strides of two kinds has the later one in this list.
enum class Flight : std::uint8_t { other, cruise, slow };

std::vector<Flight> flight_at(std::span<const Knot> knots, std::span<const double> heights_m) {
  std::vector<Flight> flight(knots.size());
  for (std::size_t from = 0, to = 0; from < knots.size(); ++from) {
    while (to < knots.size() && knots[to].time_s - knots[from].time_s < spoofing_cuts.min_stride_s) ++to;
    if (to == knots.size()) break;
    if (!(heights_m[from] > spoofing_cuts.min_height_m && heights_m[to] > spoofing_cuts.min_height_m)) continue;
    const double speed_mps = length(mean_velocity(knots[from], knots[to]));
    Flight own = speed_mps > spoofing_cuts.min_cruise_mps ? Flight::cruise : Flight::other;
    if (speed_mps < spoofing_cuts.max_slow_mps &&
        knots[to].time_s - knots[from].time_s <= spoofing_cuts.max_slow_stride_s)
      own = Flight::slow;
    for (std::size_t i = from; i <= to; ++i) flight[i] = std::max(flight[i], own);
  }
  return flight;
}

}  // namespace

std::vector<bool> spoofed_reports(std::span<const Knot> knots, std::span<const double> heights_m) {
  const std::vector<Flight> flight = flight_at(knots, heights_m);
  std::vector<bool> spoofed(knots.size());
  std::vector<std::size_t> slow;
  bool has_cruised = false;
  for (std::size_t i = 0; i < knots.size(); ++i) {
    // An aircraft that has come down may be slow, and then its high reports are the wrong ones.
    if (heights_m[i] < spoofing_cuts.min_height_m) has_cruised = false;
    if (flight[i] == Flight::slow) slow.push_back(i);
    if (flight[i] != Flight::cruise) continue;
    if (has_cruised && !slow.empty() &&
        knots[slow.back()].time_s - knots[slow.front()].time_s >= spoofing_cuts.min_slow_s) {
      for (std::size_t own = slow.front(); own <= slow.back(); ++own) spoofed[own] = true;
    }
    slow.clear();
    has_cruised = true;
  }
  return spoofed;
}

}  // namespace wakeline::motion
