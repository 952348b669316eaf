#pragma once

#include <optional>

#include "kernels/radar/intervals/channel_reader.hpp"

namespace wakeline::radar::intervals {

/// One receiver has lost samples, so that the offset between the channels changes.
struct Slip {
  std::int64_t first;  ///< The earlier offset holds up to this sample of the reference.
  std::int64_t end;    ///< The new offset holds from this sample of the reference on.
  int from;
  int to;
};

/// Narrows a slip that is suspected within its range to where the channels' correlation moves from one offset to the
/// other. There is none if the earlier offset holds throughout.
std::optional<Slip> locate_slip(const Slip& suspected, ChannelReader& reader, const ClockShift& clock);

}  // namespace wakeline::radar::intervals
