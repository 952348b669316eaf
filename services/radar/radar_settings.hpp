#pragma once

#include <string>

#include "common/device/settings.hpp"
#include "kernels/radar/intervals/radar_options.hpp"

namespace wakeline::radar {

using intervals::Band;

/// The options of the kernels, with the keys that choose a device's input. Its calls throw InputError.
struct RadarSettings : intervals::RadarOptions {
  std::vector<std::string> station;
  int reference_channel = 0;
  int surveillance_channel = 1;

  void declare(SettingList& list);
  void check() const;

  /// The reference's channel, and then each surveillance antenna's.
  std::vector<int> channels() const;

  int interval_samples(const Band& band) const;
  ChainSettings chain(const Band& band, int samples) const;
};

}  // namespace wakeline::radar
