#include "services/radar/device/queued_run.hpp"

#include <spdlog/spdlog.h>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "kernels/radar/input/unpack.hpp"

namespace wakeline::radar {

void QueuedRun::read(int channel, std::int64_t first, std::span<Complex> into) {
  SampleFaults ignored{};
  Stream host(Backend::cpu);
  unpack({queue_.copy(channel, first, std::ssize(into)).bytes.data(), queue_.element(channel)}, {}, into, &ignored,
         host);
}

void QueuedRun::slipped(std::int64_t position, std::int64_t from_offset, std::int64_t to_offset) {
  log_.warn("at {} the offset slipped from {} to {} samples", format_time(queue_.time_ns(position)), from_offset,
            to_offset);
}

void QueuedRun::surveillance_is_early(std::int64_t samples) {
  log_.warn(
      "the surveillance channel is {} early; that is usual for separate receivers, but if they share a clock the "
      "channels are swapped",
      counted(samples, "sample"));
}

void QueuedRun::look_unrelated(std::int64_t position, int max_offset) {
  log_.warn(
      "from {} the channels look unrelated: they share no signal within {} samples; check the antennas, that a "
      "broadcast is on this frequency and that the input has two channels, or raise `max_offset`",
      format_time(queue_.time_ns(position)), max_offset);
}

void QueuedRun::look_swapped(std::int64_t position) {
  log_.warn(
      "from {} the channels look swapped: the echoes come before the direct signal; the reference must come first",
      format_time(queue_.time_ns(position)));
}

}  // namespace wakeline::radar
