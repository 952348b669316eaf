#include "kernels/radar/side_bands.hpp"

#include <algorithm>
#include <cmath>

namespace wakeline::radar {
namespace {

struct SideBandCuts {
  /// With this ambiguity, nearly half of an interval is a pause.
  static constexpr double min_ambiguity = 0.4;
  /// In simulations, a side band whose partner is under the threshold has up to 17 dB.
  static constexpr float min_snr = 56;
  /// Within so many Doppler lines the wander is so strong that one side band may have any height.
  static constexpr float min_lines = 4;
  /// The two of a pair are opposite within so many lines. One is an echo if it has this many times the other's power.
  static constexpr float pair_lines = 2;
  static constexpr float min_power_over_partner = 2;
};

}  // namespace

int mask_side_bands(std::span<Contact> contacts, double ambiguity) {
  if (ambiguity < SideBandCuts::min_ambiguity) return 0;
  int masked = 0;
  for (Contact& contact : contacts) {
    const auto is_partner = [&](const Contact& other) {
      return std::abs(other.line + contact.line) <= SideBandCuts::pair_lines &&
             SideBandCuts::min_power_over_partner * other.power > contact.power;
    };
    const float noise = contact.final_noise > 0 ? contact.final_noise : contact.noise;
    const bool is_doubtful = contact.power < SideBandCuts::min_snr * noise ||
                             std::abs(contact.line) < SideBandCuts::min_lines ||
                             std::ranges::any_of(contacts, is_partner);
    if (contact.is_masked || !is_doubtful) continue;
    contact.is_masked = true;
    ++masked;
  }
  return masked;
}

}  // namespace wakeline::radar
