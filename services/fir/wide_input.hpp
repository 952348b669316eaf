#pragma once

#include "common/device/slot.hpp"
#include "kernels/radar/correction/iq_balance.hpp"
#include "services/payloads/samples.hpp"

namespace wakeline::fir {

/// Brings the raw channels of one window to a back end as floats, and notes the faults that filtering will hide.
class WideInput {
 public:
  explicit WideInput(bool balances_iq) : balances_iq_(balances_iq) {}

  /// Queues the uploads of all channels. One that waited behind a kernel would hold up those of other streams.
  void begin(const Bunch& window, const v1::Samples& samples, Slot& slot);

  /// These queue one channel, with its history. Complex values are multiplied by `mixer`.
  void unpack(int channel, const radar::Oscillator& mixer, std::span<Complex> values, Slot& slot);
  void unpack(int channel, std::span<float> values, Slot& slot);

  /// Queues the copy that `describe` needs, after the last channel.
  void fetch_faults(Slot& slot);

  /// Describes the filtered samples, at the window's own frequency. It logs the start of a stretch of invalid ones.
  v1::Samples describe(const Bunch& window, int decimation);

 private:
  bool balances_iq_;
  bool had_invalid_ = false;
  radar::IqBalancer balancer_;

  v1::Samples samples_;
  std::int64_t count_ = 0;
  std::vector<radar::RawSamples> raw_;
  std::span<radar::SampleFaults> faults_;
  std::span<Complex> images_;
  Frame found_faults_;
  Frame found_images_;
};

}  // namespace wakeline::fir
