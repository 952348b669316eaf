#include "kernels/radar/intervals/channel_reader.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/radar/alignment/condition.hpp"

namespace wakeline::radar::intervals {

void ChannelReader::read(int channel, std::int64_t first, std::span<Complex> into, double notch) {
  run_.read(channel, first, into);
  // The silence outside the run must stay silent.
  const std::int64_t before = std::clamp<std::int64_t>(run_.start() - first, 0, std::ssize(into));
  const std::int64_t end = std::clamp<std::int64_t>(run_.end() - first, before, std::ssize(into));
  standardise(into.subspan(before, end - before));
  if (notch != 0) remove_tone(notch, into.subspan(before, end - before));
}

void ChannelReader::reference(std::int64_t first, std::span<Complex> into, double notch) {
  read(channels_.reference, first, into, notch);
}

void ChannelReader::surveillance(const ClockShift& clock, std::int64_t first, std::int64_t offset,
                                 std::span<Complex> into, double notch) {
  const double shift = clock.at(first);
  if (clock.drift.clock == 0 && shift == std::round(shift)) {
    read(channels_.surveillance, first + offset + std::llround(shift), into, notch);
  } else {
    const auto count = static_cast<double>(into.size());
    const std::int64_t margin = ResampleStep::taps + std::llround(std::abs(clock.drift.clock) * count);
    const std::int64_t whole = std::llround(shift) - margin;
    unshifted_.resize(into.size() + 2 * margin);
    read(channels_.surveillance, first + offset + whole, unshifted_, notch);
    if (!resampler_) resampler_.emplace(Backend::cpu, Resampler::Band::whole);
    resampler_->resample(unshifted_, shift - static_cast<double>(whole), clock.drift.clock, into, stream_);
  }
  if (clock.drift.carrier != 0) mix(Oscillator::at(first, -clock.drift.carrier), into);
}

}  // namespace wakeline::radar::intervals
