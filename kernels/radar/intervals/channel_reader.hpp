#pragma once

#include <optional>

#include "kernels/radar/correction/resample.hpp"
#include "kernels/radar/correction/signals.hpp"

namespace wakeline::radar::intervals {

/// An unbroken run of a stream's samples, from the position `start` up to `end`.
class SampleRun {
 public:
  virtual ~SampleRun() = default;

  virtual std::int64_t start() const = 0;
  virtual std::int64_t end() const = 0;

  /// Unpacks a channel's samples into the host's memory. Those outside the run are silence.
  virtual void read(int channel, std::int64_t first, std::span<Complex> into) = 0;
};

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
  ChannelReader(SampleRun& run, ChannelPair channels) : run_(run), channels_(channels) {}

  const SampleRun& run() const { return run_; }

  void reference(std::int64_t first, std::span<Complex> into, double notch = 0);

  /// The samples are those `offset` after the reference's position `first`, and then shifted by the clock.
  void surveillance(const ClockShift& clock, std::int64_t first, std::int64_t offset, std::span<Complex> into,
                    double notch = 0);

 private:
  void read(int channel, std::int64_t first, std::span<Complex> into, double notch);

  SampleRun& run_;
  ChannelPair channels_;
  Stream stream_{Backend::cpu};
  std::optional<Resampler> resampler_;
  std::vector<Complex> unshifted_;
};

}  // namespace wakeline::radar::intervals
