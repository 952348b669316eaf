#pragma once

#include "kernels/radar/correction/resample.hpp"
#include "kernels/radar/correction/signals.hpp"
#include "services/payloads/sample_queue.hpp"

namespace wakeline::radar {

struct ChannelPair {
  int reference;
  int surveillance;
};

/// By how many samples the surveillance channel has fallen behind through the drift of its clock.
struct ClockShift {
  std::int64_t since = 0;
  double shift = 0;  ///< This is the shift at the position `since`.
  Drift drift;

  double at(std::int64_t position) const { return shift + drift.clock * static_cast<double>(position - since); }

  /// The same shift at a position, with another drift around it.
  ClockShift turned_at(std::int64_t position, const Drift& other) const { return {position, at(position), other}; }
};

/// Reads stretches of both channels as if the receivers shared a clock. Each comes with a mean of 0 and a power of 1.
/// A `notch` other than 0 is a frequency, in cycles a sample as that channel has it, that is then taken out too.
class ChannelReader {
 public:
  ChannelReader(SampleQueue& queue, ChannelPair channels) : queue_(queue), channels_(channels) {}

  const SampleQueue& queue() const { return queue_; }

  void reference(std::int64_t first, std::span<Complex> into, double notch = 0);

  /// The samples are those `offset` after the reference's position `first`, and then shifted by the clock.
  void surveillance(const ClockShift& clock, std::int64_t first, std::int64_t offset, std::span<Complex> into,
                    double notch = 0);

 private:
  void read(int channel, std::int64_t first, std::span<Complex> into, double notch);

  SampleQueue& queue_;
  ChannelPair channels_;
  Stream stream_{Backend::cpu};
  std::optional<Resampler> resampler_;
  std::vector<Complex> unshifted_;
};

}  // namespace wakeline::radar
