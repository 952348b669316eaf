#pragma once

#include <string>
#include <vector>

#include "common/device/settings.hpp"
#include "kernels/radar/design/fir_design.hpp"

namespace wakeline::fir {

using radar::FirDesign;

struct FirSettings : radar::LowPassOptions {
  std::string taps;
  double shift = 0;
  bool balance_iq = false;

  void declare(SettingList& list);
  void check() const;

  /// Throws InputError if the settings do not suit the rate. A taps file is read only the first time.
  FirDesign design(double rate_hz);

 private:
  std::vector<Complex> file_taps_;
};

}  // namespace wakeline::fir
