#pragma once

#include "kernels/radar/intervals/interval_layout.hpp"
#include "services/payloads/sample_queue.hpp"

namespace wakeline::radar {

/// The arrays of one interval, as pieces of the queue's bunches: the reference's, and then each antenna's.
class IntervalCut {
 public:
  /// The layout must outlive it.
  IntervalCut(SampleQueue& queue, std::vector<int> channels, const intervals::IntervalLayout& layout, int lead,
              FramePool& frames);

  void add_to(Bunch& bunch) const;

 private:
  /// Replaces the parts that have another offset than the longest, and silences the reference in the empty ranges.
  void mend();
  std::int64_t first_of(std::size_t array) const;
  void replace(std::size_t array, std::int64_t first, const Frame& samples);

  SampleQueue* queue_;
  FramePool* frames_;
  std::vector<int> channels_;
  const intervals::IntervalLayout& layout_;
  std::vector<Frame> arrays_;
};

}  // namespace wakeline::radar
