#pragma once

#include <memory>
#include <optional>

#include "common/device/slot.hpp"
#include "kernels/radar/offset.hpp"
#include "services/iq/sample_queue.hpp"
#include "services/radar/radar_settings.hpp"

namespace wakeline {

/// Follows the offset between the channels from interval to interval, and warns of what it finds.
class OffsetFollower {
 public:
  OffsetFollower(const RadarSettings& settings, Context& context);

  /// The samples from an interval's start that `follow` looks at.
  std::int64_t reach() const { return span_ + settings_.max_offset; }

  /// The offset that holds for most of the interval at `position`.
  const v1::Alignment& follow(SampleQueue& queue, std::int64_t position, std::int64_t start_ns);

  void summarise() const;

 private:
  void load(SampleQueue& queue, int channel, std::int64_t first, std::span<Complex> into);
  void update(const radar::OffsetEstimate& estimate, std::int64_t start_ns);

  RadarSettings settings_;
  Context& context_;
  int span_;
  radar::OffsetFinder finder_;
  Slot slot_;
  v1::Alignment alignment_;
  std::optional<int> offset_;
  std::int64_t measured_until_ = 0;
  std::int64_t slips_ = 0;
};

}  // namespace wakeline
