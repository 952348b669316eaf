#pragma once

#include <functional>

#include "common/device/archive.hpp"
#include "kernels/geometry/constants.hpp"
#include "kernels/imaging/formation/imager.hpp"
#include "services/payloads/geodetic.hpp"
#include "wakeline/v1/image.pb.h"

namespace wakeline::image {

inline constexpr int max_pulse_samples = 1 << 20;

/// A block holds pulses with one signal, as the imager takes them.
struct PulseBlock {
  v1::Pulses info;
  imaging::Signal signal;
  std::vector<imaging::Pulse> pulses;
  std::vector<std::int64_t> numbers;  ///< The numbers rise.
  Frame samples;

  /// Throws BadMessage.
  static PulseBlock of(const Bunch& bunch);

  /// Makes a bunch without times. The pulses' numbers must be consecutive.
  Bunch bunch(FramePool& frames) const;

  PulseBlock only(const std::function<bool(std::size_t)>& is_kept, FramePool& frames) const;

  /// The view lasts as long as this block.
  imaging::PulsesView view(Backend backend) const;

  void keep(Archive& archive) {
    archive(info, signal.domain, signal.samples, signal.phase_sign, signal.wave_speed_mps, signal.waveform,
            signal.occupied_band, pulses, numbers, samples);
  }
};

/// Throws BadMessage.
imaging::Illumination illumination_of(const v1::Pulses& info);

/// Says what is wrong with a pulse, by the names of its arrays. The text is empty for a valid pulse.
std::string_view fault_of(const imaging::Pulse& pulse, const v1::Pulses& info);

}  // namespace wakeline::image
