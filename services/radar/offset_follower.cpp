#include "services/radar/offset_follower.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text/time.hpp"
#include "common/text/words.hpp"

namespace wakeline {

/// Shorter intervals share one measurement, which bounds its cost per sample and keeps it reliable.
constexpr int shortest_span = 8192;

OffsetFollower::OffsetFollower(const RadarSettings& settings, Context& context)
    : settings_(settings),
      context_(context),
      span_(std::max(settings.cpi_samples, shortest_span)),
      finder_(context.backend(), settings.max_offset, span_),
      slot_(context.backend()) {}

void OffsetFollower::load(SampleQueue& queue, int channel, std::int64_t first, std::span<Complex> into) {
  const radar::RawSamples raw{slot_.upload(queue.copy(channel, first, std::ssize(into)).bytes), queue.element(channel)};
  radar::unpack(raw, {}, into, slot_.scratch<radar::SampleFaults>(1).data(), slot_.stream());
}

const v1::Alignment& OffsetFollower::follow(SampleQueue& queue, std::int64_t position, std::int64_t start_ns) {
  if (position > queue.start() && position + settings_.cpi_samples <= measured_until_) return alignment_;
  measured_until_ = position + span_;
  slot_.reset();
  for (int probe = 0; probe < finder_.probes(); ++probe) {
    const std::int64_t first =
        position + std::int64_t{span_ - finder_.probe_length()} * probe / std::max(1, finder_.probes() - 1);
    load(queue, settings_.reference_channel, first, finder_.reference(probe));
    load(queue, settings_.surveillance_channel, first - settings_.max_offset, finder_.surveillance(probe));
  }
  update(finder_.find(offset_, slot_.stream()), start_ns);
  return alignment_;
}

void OffsetFollower::update(const radar::OffsetEstimate& estimate, std::int64_t start_ns) {
  const auto locked = estimate.swapped ? v1::Alignment::SWAPPED : v1::Alignment::LOCKED;
  const auto status = estimate.offset ? locked : v1::Alignment::UNRELATED;
  if (status != alignment_.status() && status == v1::Alignment::UNRELATED) {
    spdlog::warn(
        "from {} the channels look unrelated: they share no signal within {} samples; check the antennas and the "
        "tuning, or raise `max_offset`",
        format_time(start_ns), settings_.max_offset);
  }
  if (status != alignment_.status() && status == v1::Alignment::SWAPPED) {
    spdlog::warn(
        "from {} the channels look swapped: the echoes come before the direct signal; the reference must come first",
        format_time(start_ns));
  }
  alignment_.set_status(status);
  if (!estimate.offset || estimate.offset == offset_) return;

  if (offset_) {
    ++slips_;
    spdlog::warn("at {} the offset slipped from {} to {} samples", format_time(start_ns), *offset_, *estimate.offset);
  } else if (*estimate.offset < -1 && !estimate.swapped) {
    spdlog::warn(
        "the surveillance channel is {} early; that is usual for separate receivers, but if they share a clock the "
        "channels are swapped",
        counted(-*estimate.offset, "sample"));
  }
  offset_ = estimate.offset;
  alignment_.set_offset_samples(*estimate.offset);
}

void OffsetFollower::summarise() const {
  if (!offset_) return context_.summarise("found no common signal in the channels");
  context_.summarise(
      fmt::format("offset {}{}", counted(*offset_, "sample"), slips_ > 0 ? ", after " + counted(slips_, "slip") : ""));
}

}  // namespace wakeline
