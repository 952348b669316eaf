#pragma once

#include "clients/python-kernels/native/tracks/hit_steps.hpp"
#include "kernels/tracks/finder/search/slice_reach.hpp"
#include "kernels/tracks/finder/search/slices.hpp"

/// The steps that make the cuts of a tracks::Slicer, in parallel. They can, because all the hits are known, and where a
/// slice ends depends only on where it starts.
namespace wakeline::python {

struct SortedTimes {
  /// A slice without a pause has at least so many hits, and then ends at the widest of so many more gaps.
  static constexpr int min_hits = 128;

  const std::int64_t* times;
  int sources;
  const std::int64_t* left_out_count;
  std::int64_t reach;

  WAKELINE_HOST_DEVICE int count() const { return sources - static_cast<int>(*left_out_count); }
  WAKELINE_HOST_DEVICE bool follows_pause(int hit) const {
    return hit == 0 || hit == count() || times[hit] - times[hit - 1] > reach;
  }
  WAKELINE_HOST_DEVICE int first_after(std::int64_t time, int first, int end) const {
    return first_failing(first, end, [&](int hit) { return times[hit] <= time; });
  }

  /// Returns the number of hits of the slice that starts at one. It is negative if they come too thick for any slice.
  WAKELINE_HOST_DEVICE int length_from(int first) const {
    const int end = first + std::min(count() - first, int{tracks::max_slice_hits});
    const std::int64_t min_end_time = times[first] + 2 * reach;
    std::int64_t widest = 0;
    int cut = 0;
    for (int hit = first + 1, choices = 0; hit < end; ++hit) {
      const std::int64_t gap = times[hit] - times[hit - 1];
      if (gap > reach) return hit - first;
      if (choices == 0 && (hit - first < min_hits || times[hit] <= min_end_time || gap == 0)) continue;
      if (gap > widest) widest = gap, cut = hit;
      if (++choices > min_hits) return cut - first;
    }
    if (follows_pause(end)) return end - first;
    return widest > 0 ? cut - first : first - first_after(times[end - 1] + reach, end, count());
  }
};

/// Finds the length of the slice that would start at each hit, so that a GPU's long walks need only look them up.
struct LengthStep {
  SortedTimes sorted;
  std::int32_t* lengths;

  WAKELINE_HOST_DEVICE void operator()(int hit) const {
    if (hit < sorted.count()) lengths[hit] = sorted.length_from(hit);
  }
};

/// Every pause is a cut. This walks from each to the next, and marks the first hit of each slice with a 1.
struct CutStep {
  SortedTimes sorted;
  bool has_lengths;
  std::int32_t* lengths;
  std::int64_t* marks;

  WAKELINE_HOST_DEVICE void operator()(int hit) const {
    if (hit >= sorted.count() || !sorted.follows_pause(hit)) return;
    do {
      if (!has_lengths) lengths[hit] = sorted.length_from(hit);
      marks[hit] = 1;
      hit += std::max(lengths[hit], -lengths[hit]);
    } while (!sorted.follows_pause(hit));
  }
};

/// All that the host learns of a slice.
struct SliceOutline {
  std::int64_t first_time;
  std::int64_t last_time;
  std::int32_t first;
  std::int32_t hits;
  tracks::SliceReach reach;
  bool is_too_thick;
};

struct OutlineStep {
  SortedTimes sorted;
  const std::int32_t* lengths;
  const std::int64_t* numbers;  ///< It has the number of slices that start before each hit.
  SliceOutline* outlines;

  WAKELINE_HOST_DEVICE void operator()(int first) const {
    if (numbers[first + 1] == numbers[first]) return;
    constexpr int max_reach = tracks::max_slice_hits;
    const int end = first + std::max(lengths[first], -lengths[first]);
    const std::int64_t first_time = sorted.times[first];
    const std::int64_t last_time = sorted.times[end - 1];
    const int earliest = sorted.first_after(first_time - sorted.reach - 1, std::max(0, first - max_reach), first);
    const int beyond =
        sorted.first_after(last_time + sorted.reach, end, end + std::min(sorted.count() - end, int{max_reach}));
    outlines[numbers[first]] = {first_time,        last_time, first, end - first, {first - earliest, beyond - end},
                                lengths[first] < 0};
  }
};

}  // namespace wakeline::python
