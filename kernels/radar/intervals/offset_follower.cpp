#include "kernels/radar/intervals/offset_follower.hpp"

#include <algorithm>
#include <utility>

namespace wakeline::radar::intervals {
namespace {

/// A quick check of the offset looks this far to either side of the known one.
constexpr int near_offset_samples = 1024;

/// A short probe from a position, or the last one for which both channels have samples.
SampleRange probe_from(std::int64_t position, const ChannelReader& reader, const ClockShift& clock, int offset) {
  const std::int64_t late = std::max(0LL, offset + std::llround(clock.at(position)));
  const std::int64_t first = std::min(position, reader.run().end() - late - OffsetFollower::probe_samples);
  return {first, first + OffsetFollower::probe_samples};
}

}  // namespace

OffsetFollower::OffsetFollower(int max_offset)
    : max_offset_(max_offset),
      edge_finder_(max_offset, probe_samples),
      near_finder_(near_offset_samples, probe_samples, 2 * probe_samples) {}

int OffsetFollower::reach() const { return probe_samples + near_offset_samples + max_offset_; }

OffsetEstimate OffsetFollower::measure(OffsetFinder& finder, ChannelReader& reader, const ClockShift& clock,
                                       SampleRange range, int about) {
  for (int probe = 0; probe < finder.probes(); ++probe) {
    const std::int64_t from =
        range.first + (range.size() - finder.probe_length()) * probe / std::max(1, finder.probes() - 1);
    // Each channel loses its mean, and with it a carrier of FM at 0 Hz. In a pause that is nearly all of the broadcast,
    // so the other channel must lose it too.
    reader.reference(from, finder.reference(probe), -clock.drift.carrier);
    // The known path lies this far into the probe, and there the clock's shift must be that of the probe's start.
    const int path = offset_.value_or(0) - about + finder.max_offset();
    reader.surveillance(clock, from - path, offset_.value_or(0), finder.surveillance(probe), clock.drift.carrier);
  }
  return finder.find(offset_ ? std::optional(*offset_ - about) : std::nullopt);
}

/// It probes the middle of the span and what follows its end. An echo could take the path's place after a slip, so now
/// and then one probe looks at all offsets, and more rarely a full search is asked for.
std::optional<DoubleComplex> OffsetFollower::confirm(ChannelReader& reader, const ClockShift& clock, SampleRange span) {
  constexpr int max_spans_confirmed = 255;
  constexpr int spans_per_wide_probe = 16;
  const int confirmed = std::exchange(spans_confirmed_, 0);
  if (!offset_ || confirmed == max_spans_confirmed) return std::nullopt;
  if (confirmed % spans_per_wide_probe == spans_per_wide_probe - 1) {
    const OffsetEstimate wide = probe(reader, clock, span);
    if (wide.offset != offset_ || wide.echoes_come_early != echoes_come_early_) return std::nullopt;
  }
  const OffsetEstimate middle = measure(near_finder_, reader, clock, span.middle_part(probe_samples), *offset_);
  if (middle.offset != 0 ||
      measure(near_finder_, reader, clock, probe_from(span.end, reader, clock, *offset_), *offset_).offset != 0)
    return std::nullopt;
  spans_confirmed_ = confirmed + 1;
  return middle.coherence;
}

OffsetEstimate OffsetFollower::probe(ChannelReader& reader, const ClockShift& clock, SampleRange span) {
  return measure(edge_finder_, reader, clock, span.middle_part(probe_samples));
}

OffsetEstimate OffsetFollower::search(ChannelReader& reader, const ClockShift& clock, SampleRange span) {
  if (std::exchange(wide_span_, span.size()) != span.size())
    wide_finder_.emplace(max_offset_, static_cast<int>(span.size()));
  const OffsetEstimate found = measure(*wide_finder_, reader, clock, span);
  echoes_come_early_ = found.echoes_come_early;
  return found;
}

/// A slip early in the range changes the offset of most of it. A late one shows only after its end.
std::vector<Slip> OffsetFollower::place_slips(ChannelReader& reader, const ClockShift& clock,
                                              const OffsetEstimate& found, SampleRange fresh, bool is_first,
                                              int tolerance) {
  const auto at = [&](std::int64_t position) {
    return measure(edge_finder_, reader, clock, probe_from(position, reader, clock, *offset_));
  };
  const auto is_slip = [&](const OffsetEstimate& estimate) {
    return estimate.offset && estimate.moved && std::abs(*estimate.offset - *offset_) > tolerance;
  };
  std::vector<Slip> slips;
  OffsetEstimate bulk = found;
  if (is_first || !offset_) offset_ = found.offset;
  if (is_first) {
    const OffsetEstimate start = at(fresh.first);
    bulk.moved = is_slip(start);
    if (bulk.moved) offset_ = start.offset;
  }
  if (is_slip(bulk)) {
    slips.push_back(locate_slip({fresh.first, fresh.end, *offset_, *bulk.offset}, reader, clock)
                        .value_or(Slip{fresh.first, fresh.first, *offset_, *bulk.offset}));
    fresh.first = std::min(slips.back().end, fresh.end);
  }
  if (!slips.empty() || tolerance > 0) offset_ = bulk.offset;
  if (const OffsetEstimate last = at(fresh.end); is_slip(last)) {
    if (const auto slip = locate_slip({fresh.first, fresh.end, *offset_, *last.offset}, reader, clock)) {
      slips.push_back(*slip);
      offset_ = slip->to;
    }
  }
  return slips;
}

}  // namespace wakeline::radar::intervals
