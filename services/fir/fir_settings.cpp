#include "services/fir/fir_settings.hpp"

#include <cmath>
#include <filesystem>

#include "common/base/error.hpp"
#include "services/fir/taps_file.hpp"

namespace wakeline::fir {

void FirSettings::declare(SettingList& list) {
  list.add(taps, {.key = "taps",
                  .help = "A text file of 1 to 65,536 taps, one a line; a complex one is two numbers, or 1+2j",
                  .path = true});
  list.add(cutoff, {"cutoff", "Design a low-pass filter that is 6 dB down here, and 80 dB past the transition", "Hz",
                    radar::min_filter_width_hz, radar::max_filter_width_hz});
  list.add(bandwidth, {"bandwidth", "Keep a band this wide: a cut-off of half of it, and decimation to suit", "Hz",
                       radar::min_filter_width_hz, radar::max_filter_width_hz});
  list.add(transition, {"transition",
                        "The width of a designed filter's slope, centred on the cut-off; with none, 0.4 of the cut-off",
                        "Hz", radar::min_filter_width_hz, radar::max_filter_width_hz});
  list.add(shift, {"shift", "Before filtering, move the signal at this distance from the centre to the centre", "Hz",
                   -1e12, 1e12});
  list.add(decimate,
           {"decimate", "Keep one sample in this many; 0 is the rate over `bandwidth`, rounded down, or else 1", "", 0,
            radar::max_decimation});
  list.add(
      balance_iq,
      {"balance_iq",
       "First remove the mirror image of unequal I and Q; `wakeline radar` does so with a shift and cancellation"});
}

void FirSettings::check() const {
  const int ways = (taps.empty() ? 0 : 1) + (cutoff ? 1 : 0) + (bandwidth ? 1 : 0);
  if (ways > 1) throw InputError("give only one of `taps`, `cutoff` and `bandwidth`");
  if (ways == 0 && shift == 0) throw InputError("a filter needs one of `taps`, `cutoff` and `bandwidth`, or a `shift`");
  if (transition && !cutoff && !bandwidth)
    throw InputError("`transition` shapes a designed filter, so it needs `cutoff` or `bandwidth`");
  if (std::error_code unreadable; std::filesystem::is_other(taps, unreadable)) {
    throw InputError("{}: is a pipe or a device, and several processes read the taps; save them to a file", taps);
  }
}

FirDesign FirSettings::design(double rate_hz) try {
  if (std::abs(shift) > rate_hz / 2) {
    throw InputError(
        "a `shift` of {} Hz is outside the band, which reaches {} Hz from its centre; give the distance from the "
        "centre",
        shift, rate_hz / 2);
  }
  if (taps.empty()) return low_pass(rate_hz, "`transition`");
  if (file_taps_.empty()) file_taps_ = read_taps(taps);
  return {file_taps_, decimation(rate_hz)};
} catch (const std::invalid_argument& error) {
  throw InputError("{}", error.what());
}

}  // namespace wakeline::fir
