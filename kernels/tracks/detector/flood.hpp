#pragma once

#include <algorithm>
#include <bitset>
#include <utility>

#include "kernels/tracks/detector/geometry.hpp"

namespace wakeline::tracks {

/// Whether over three quarters of the tubes fire within one drift time, among `count` hits in the order of their times.
/// `tube_of` may give the tubes' indices, or any other 16-bit numbers that tell them apart.
template <class TubeOf, class TimeOf>
bool is_flood(int count, const TubeOf& tube_of, const TimeOf& time_of, const Geometry& geometry, int drift_ns) {
  const auto has_most_tubes = [&](int first, int end) {
    constexpr int min_flood_hits = 1024;
    if (end - first < min_flood_hits) return false;
    std::bitset<1 << 16> fired;
    for (int i = first; i < end; ++i) fired.set(tube_of(i));
    return std::cmp_greater(4 * fired.count(), 3 * std::ranges::count(geometry.tubes, false, &Tube::masked));
  };
  const auto first_after = [&](int first, int span_ns) {
    const std::int64_t last_ns = std::int64_t{time_of(first)} + span_ns;
    int end = count;
    for (++first; first < end;) {
      const int middle = first + (end - first) / 2;
      time_of(middle) <= last_ns ? first = middle + 1 : end = middle;
    }
    return first;
  };
  if (!has_most_tubes(0, count)) return false;
  // Windows that step by an eighth of their length miss little of the fullest one.
  for (int first = 0; first < count; first = first_after(first, drift_ns / 8)) {
    if (has_most_tubes(first, first_after(first, drift_ns))) return true;
  }
  return false;
}

}  // namespace wakeline::tracks
