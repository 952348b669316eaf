#pragma once

#include "kernels/radar/intervals/radar_options.hpp"
#include "kernels/radar/intervals/synchroniser.hpp"

namespace wakeline::radar::intervals {

/// Which samples of a run make the arrays of one interval, and what the chain must know of them.
struct IntervalLayout {
  /// Lets the synchroniser follow the interval. Without one, the channels are taken as they are.
  IntervalLayout(const RadarOptions& options, const Band& band, const ChainSettings& chain, SampleRange run,
                 std::int64_t first, Synchroniser* synchroniser);

  /// The positions that a part fills in a surveillance array. The outer parts have the margins too.
  SampleRange with_margins(const AlignedPart& part) const {
    return {part.first - (part.first == range.first ? margin : 0), part.end + (part.end == range.end ? margin : 0)};
  }

  SampleRange range;
  IntervalAlignment aligned;
  int history;     ///< The reference starts this many samples before the interval.
  int margin = 0;  ///< Each surveillance array has this many samples before the interval, and as many after it.
  std::vector<int> far_windows;
  /// The surveillance channel has no samples in these ranges. The reference must be silenced there too, or cancellation
  /// would subtract a direct signal that is not there.
  std::vector<SampleRange> empty;
  std::vector<Blank> blanks;

 private:
  void find_empty_ranges(SampleRange run);
  void add_blanks(SampleRange run, std::span<const int> clutter);
};

}  // namespace wakeline::radar::intervals
