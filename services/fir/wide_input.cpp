#include "services/fir/wide_input.hpp"

#include <spdlog/spdlog.h>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"

namespace wakeline::fir {

void WideInput::begin(const Bunch& window, const v1::Samples& samples, Slot& slot) {
  samples_ = samples;
  count_ = channel_length(window, 0) - samples.history();
  raw_.clear();
  for (int channel = 0; channel < std::ssize(window.arrays); ++channel)
    raw_.push_back(
        raw_samples(window, channel, samples, slot.upload(window.arrays[channel]), samples.history(), count_));
  faults_ = slot.scratch<radar::SampleFaults>(window.arrays.size());
  slot.stream().zero(faults_.data(), faults_.size_bytes());
  images_ = slot.scratch<Complex>(balances_iq_ ? window.arrays.size() : 0);
  slot.stream().zero(images_.data(), images_.size_bytes());
}

void WideInput::unpack(int channel, const radar::Oscillator& mixer, std::span<Complex> values, Slot& slot) {
  const bool balances = balances_iq_ && raw_[channel].element.complex;
  radar::unpack(raw_[channel], balances ? radar::Oscillator{} : mixer, values, &faults_[channel], slot.stream());
  if (balances) balancer_.balance(values, mixer, &images_[channel], slot.stream());
}

void WideInput::unpack(int channel, std::span<float> values, Slot& slot) {
  radar::unpack(raw_[channel], values, &faults_[channel], slot.stream());
}

void WideInput::fetch_faults(Slot& slot) {
  found_faults_ = slot.download(faults_);
  if (balances_iq_) found_images_ = slot.download(images_);
}

v1::Samples WideInput::describe(const Bunch& window, int decimation) {
  v1::Samples filtered;
  filtered.set_rate_hz(samples_.rate_hz() / decimation);
  filtered.set_frequency_hz(samples_.frequency_hz());
  filtered.set_origin(samples_.origin());
  std::int64_t invalid = 0;
  for (int channel = 0; channel < std::ssize(faults_); ++channel) {
    const auto& faults = reinterpret_cast<const radar::SampleFaults*>(found_faults_.bytes.data())[channel];
    v1::SampleFaults& seen = *filtered.add_faults() = fault_fractions(samples_, channel, faults, count_);
    if (balances_iq_) {
      const auto imbalance =
          radar::IqImbalance::of(reinterpret_cast<const Complex*>(found_images_.bytes.data())[channel]);
      seen.set_iq_gain_db(imbalance.gain_db);
      seen.set_iq_phase_deg(imbalance.phase_deg);
    }
    invalid += faults.invalid;
  }
  if (invalid > 0 && !had_invalid_) {
    spdlog::warn("{} NaN or infinite, from {}; they are read as zero", counted(invalid, "sample"),
                 format_time(window.header.start_ns()));
  }
  had_invalid_ = invalid > 0;
  return filtered;
}

}  // namespace wakeline::fir
