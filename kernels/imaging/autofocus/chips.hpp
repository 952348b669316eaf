#pragma once

#include "kernels/imaging/autofocus/autofocus.hpp"
#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// A square of an image, as the sum of what consecutive subapertures give to it.
struct ImageChip {
  static constexpr int side = 32;
  using Pixels = std::array<Complex, std::size_t{side} * side>;

  Patch pixels;  ///< In a fine grid it takes every second or fourth of these.
  Vec3 centre;
  std::size_t first = 0;  ///< The index of the first subaperture that illuminates it.
  std::vector<Pixels> parts;
  double range_m = 0;  ///< The shortest from any of those subapertures.
};

/// Chips of an image, from a run of pulses that is cut into subapertures of one length.
struct ChipSet {
  /// The pulses that illuminate one point are cut into at most this many subapertures.
  static constexpr std::size_t max_parts = 64;
  /// With fewer chips, the scatter of their contrasts says too little.
  static constexpr std::size_t min_chips = 16;

  std::size_t first_pulse = 0;
  std::size_t pulses = 0;
  std::size_t aperture_pulses = 0;  ///< The number that illuminate one point.
  std::vector<ImageChip> chips;
  std::vector<Patch> patches;  ///< The chips lie in these.

  /// Returns a set with no chips yet, for the pulses that illuminate any of these points.
  static ChipSet for_points(const Rows& rows);

  std::size_t subaperture_pulses() const { return (aperture_pulses - 1) / max_parts + 1; }

  /// Adds the chips that fit in a patch, at under three pixels for each `resolution_m` if the grid allows it.
  void cut(const Patch& patch, const Surface& surface, double resolution_m);

  /// Forms the chips' parts. The imager must know the surfaces of the patches.
  void form(Imager& imager, const ForEachView& for_each_view);
};

}  // namespace wakeline::imaging
