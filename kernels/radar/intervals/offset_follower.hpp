#pragma once

#include "kernels/radar/alignment/offset.hpp"
#include "kernels/radar/intervals/drift_follower.hpp"
#include "kernels/radar/intervals/slip.hpp"

namespace wakeline::radar::intervals {

/// Follows the offset of one strong path between the channels, in whole samples and without the clock's shift, by
/// short probes. That path is the anchor from which the surveys place the direct signal.
class OffsetFollower {
 public:
  /// Short probes have this many samples.
  static constexpr int probe_samples = 4096;

  explicit OffsetFollower(int max_offset);

  /// How many samples past the end of a span are read, without the clock's shift.
  int reach() const;

  /// Checks that the path is still where it was, at a tenth of a search's cost. Returns its coherence if so.
  std::optional<DoubleComplex> confirm(ChannelReader& reader, const ClockShift& clock, SampleRange span);

  /// Looks at all offsets with one short probe in the middle of a span.
  OffsetEstimate probe(ChannelReader& reader, const ClockShift& clock, SampleRange span);

  /// Looks at all offsets with long probes over a span.
  OffsetEstimate search(ChannelReader& reader, const ClockShift& clock, SampleRange span);

  /// Takes up what a search has found, and returns the slips that have led there within `fresh`. With `is_first`, the
  /// offset before the range is not known. Moves of up to `tolerance` samples are taken as the clock's, and no slips.
  std::vector<Slip> place_slips(ChannelReader& reader, const ClockShift& clock, const OffsetEstimate& found,
                                SampleRange fresh, bool is_first, int tolerance);

  std::optional<int> offset() const { return offset_; }
  void set_offset(std::optional<int> offset) { offset_ = offset; }
  bool echoes_come_early() const { return echoes_come_early_; }

  void keep(auto& archive) { archive(offset_, echoes_come_early_, spans_confirmed_); }

 private:
  OffsetEstimate measure(OffsetFinder& finder, ChannelReader& reader, const ClockShift& clock, SampleRange range,
                         int about = 0);

  int max_offset_;
  std::optional<OffsetFinder> wide_finder_;
  std::int64_t wide_span_ = 0;
  OffsetFinder edge_finder_;
  OffsetFinder near_finder_;
  std::optional<int> offset_;
  bool echoes_come_early_ = false;
  int spans_confirmed_ = 0;
};

}  // namespace wakeline::radar::intervals
