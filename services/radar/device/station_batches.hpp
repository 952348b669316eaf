#pragma once

#include <optional>

#include "common/device/batcher.hpp"
#include "common/device/context.hpp"

namespace wakeline::radar {

/// Launches the intervals of a worker's lanes on a GPU: each on its own stream or, for a band of more stations than
/// `in_flight`, in batches.
class StationBatches {
 public:
  /// This must come before an interval is run. `band_stations` is 0 if it is not of a band.
  void prepare(std::size_t band_stations, Context& context);

  /// The lanes that would fill the batches. It is 0 on a CPU.
  std::size_t wanted_lanes() const { return wanted_lanes_; }

  void run(std::span<const gpu::Operation> operations) { batcher_->run(operations); }

 private:
  std::size_t wanted_lanes_ = 0;
  std::optional<Batcher> batcher_;
};

}  // namespace wakeline::radar
