#pragma once

#include "kernels/imaging/gate.hpp"

/// Over a tile, one pulse's path is a cubic in a pixel's column x, row y and rise h, counted from the centre. Its
/// coefficients are found in doubles, and whole turns are taken out of the phase's, so floats do for the pixels at any
/// range. A pixel then needs no root, and costs the same for one antenna as for two that move.
namespace wakeline::imaging {

/// The second- and third-order terms of the range to a point that moves by these steps.
template <bool has_rise>
struct RangeTerms {
  HomogeneousPolynomial<2, has_rise> square;
  HomogeneousPolynomial<3, has_rise> cube;

  WAKELINE_HOST_DEVICE RangeTerms(const Vec3& sight, double nearness, const Steps<has_rise>& steps) {
    const auto away = steps.along(sight);
    square = (steps.squared() + away * away * -1.0) * (nearness / 2);
    cube = square * away * -nearness;
  }
};

/// What one pulse needs for one tile.
struct alignas(16) Expansion {
  enum Method : std::uint8_t {
    unseen,
    quadratic,        ///< As `cubic`, whose third-order terms are too small to count.
    cubic,            ///< The whole tile is evenly lit.
    gated_cubic,      ///< An edge of the beam crosses the tile.
    tapered_cubic,    ///< The beam is tapered, with or without an edge in the tile.
    exact_and_plain,  ///< One antenna at rest lights the whole tile evenly.
    exact_in_cone,    ///< The beam, if there is one, is a cone with no taper.
    exact
  };

  /// The constant, x and y terms of the echo's position, in segments from `segment`.
  std::array<float, 3> position;
  int segment;
  std::array<float, 3> phase;  ///< The constant, x and y terms of the phase, in radians.
  Method method;
  std::array<float, 7> bend;  ///< The position's terms in x², xy, y², x³, x²y, xy² and y³.
  float radians_per_segment;

  WAKELINE_HOST_DEVICE static constexpr bool needs_gate(Method own) {
    return own == gated_cubic || own == tapered_cubic;
  }
};

/// The terms of an expansion that have the rise h.
struct alignas(16) RiseExpansion {
  /// The phase's term in h is the sum of these two, since one float would lose the phase of a steep tile.
  float turns_per_m;
  float radians_per_m;
  std::array<float, 9> bend;  ///< The phase's terms in xh, yh, h², x²h, xyh, y²h, xh², yh² and h³.
  /// The position has the terms of `radians_per_m` and `bend` too, by this factor, and besides them this term in h.
  float segments_per_radian;
  float segments_per_m;
};

/// A cubic may be this wrong at a tile's corners. Over the whole tile its error is under a sixth of this.
inline constexpr double max_phase_error_rad = 4e-4;
/// Third-order terms may be left out if they are under this at the corners. Their error is then 94 dB down or more.
inline constexpr double max_dropped_rad = 5e-5;
/// Past these the rounding of floats would come within 80 dB of the signal.
inline constexpr double max_bend_rad = 200;
inline constexpr double max_tile_segments = 1500;

WAKELINE_HOST_DEVICE double fraction(double turns) { return turns - std::nearbyint(turns); }

/// The path over a tile, as a cubic.
template <bool has_rise>
struct PathCubic {
  double centre_m;
  HomogeneousPolynomial<1, has_rise> slope;
  HomogeneousPolynomial<2, has_rise> square;
  HomogeneousPolynomial<3, has_rise> cube;
  /// The echo peaks at a path that is longer by these terms.
  double coupled_m;
  HomogeneousPolynomial<1, has_rise> coupled_slope;
  double nearness;  ///< The tile's radius over its distance from the nearer antenna.

  WAKELINE_HOST_DEVICE PathCubic(const Antennas& antennas, const Tile& tile, double radius_m) {
    const Vec3 out = tile.centre - antennas.tx;
    const double out_m = length(out);
    const double back_m = antennas.back_m(tile.centre, out_m);
    const Vec3& drift = antennas.drift;
    const Vec3 out_sight = out * (1 / out_m);
    const Vec3 back_sight = (tile.centre - antennas.rx - drift * (out_m + back_m)) * (1 / back_m);
    // A longer path gives the receiver longer to move, which changes the path in turn.
    const double gain = 1 / (1 + dot(back_sight, drift));
    const Steps<has_rise> steps{tile.column_step, tile.row_step, tile.up};
    centre_m = out_m + back_m;
    slope = steps.along(out_sight + back_sight) * gain;
    const Steps<has_rise> back_steps = steps.relative_to(drift, slope);
    const RangeTerms out_terms(out_sight, 1 / out_m, steps);
    const RangeTerms back_terms(back_sight, 1 / back_m, back_steps);
    square = (out_terms.square + back_terms.square + sag<has_rise>(tile, out_sight + back_sight)) * gain;
    cube = (out_terms.cube + back_terms.cube + square * back_steps.along(across(drift, back_sight)) * (-1 / back_m)) *
           gain;
    coupled_m = -dot(antennas.coupling_m, out_sight);
    coupled_slope = steps.along(across(antennas.coupling_m, out_sight)) * (-1 / out_m);
    nearness = radius_m / geometry::min_of(out_m, back_m);
  }
};

/// Fills in the coefficients and the method for an evenly lit tile, and returns false if floats would not be accurate
/// enough. `rise` is for tiles with relief.
template <bool has_rise>
WAKELINE_HOST_DEVICE bool fit_cubic(const CompressedPulse& compressed, int segments, const Tile& tile, double radius_m,
                                    Expansion& result, RiseExpansion* rise) {
  const PathCubic<has_rise> path(compressed.antennas, tile, radius_m);
  const double radians_per_m = 2 * geometry::pi * compressed.turns_per_m;
  const double nearness = path.nearness;
  const double error_m = radius_m * nearness * (nearness * nearness / 4 + radius_m * tile.spread_per_m);
  // An echo's phase turns by under a radian in a segment, and by about an eighth of that at the usual upsampling.
  const double coupling_rad =
      length(compressed.antennas.coupling_m) * nearness * nearness * compressed.segments_per_m / 8;
  const double cube_m = path.cube.bound(tile.relief_m);
  const double bend_m = path.square.bound(tile.relief_m) + cube_m;
  const double error_rad_per_m = std::abs(radians_per_m) + compressed.segments_per_m;
  const double position = (path.centre_m + path.coupled_m - compressed.first_m) * compressed.segments_per_m;
  const auto peak_slope = path.slope + path.coupled_slope;
  const double spread = (peak_slope.bound(tile.relief_m) + bend_m) * compressed.segments_per_m + 1;
  if (!(nearness < 0.1 && error_m * error_rad_per_m + coupling_rad < max_phase_error_rad &&
        bend_m * std::abs(radians_per_m) < max_bend_rad && spread < max_tile_segments && position > spread &&
        position + spread < segments))
    return false;

  result.method = cube_m * error_rad_per_m < max_dropped_rad ? Expansion::quadratic : Expansion::cubic;
  const auto in_segments = [&](double metres) { return static_cast<float>(metres * compressed.segments_per_m); };
  const auto radians = [](double turns) { return static_cast<float>(2 * geometry::pi * fraction(turns)); };
  // Pixels lie at halves, so an odd number of turns that is taken out of a slope leaves half a turn.
  const auto turning = path.slope * compressed.turns_per_m;
  const double halves = (std::nearbyint(turning.terms[0]) + std::nearbyint(turning.terms[1])) / 2;
  result.segment = static_cast<int>(position);
  result.position = {static_cast<float>(position - result.segment - 0.5), in_segments(peak_slope.terms[0]),
                     in_segments(peak_slope.terms[1])};
  result.phase = {
      radians((path.centre_m - compressed.first_m) * compressed.turns_per_m + compressed.first_turns + halves),
      radians(turning.terms[0]), radians(turning.terms[1])};
  for (int i = 0; i < 3; ++i) result.bend[i] = in_segments(path.square.terms[i]);
  for (int i = 0; i < 4; ++i) result.bend[3 + i] = in_segments(path.cube.terms[i]);
  result.radians_per_segment = static_cast<float>(radians_per_m / compressed.segments_per_m);
  if constexpr (has_rise) {
    const auto rounded_turns = static_cast<float>(turning.terms[2]);
    // Without a carrier, a slight one still carries the position's terms.
    constexpr double min_radians_per_segment = 1e-9;
    const double scale = std::copysign(
        geometry::max_of(std::abs(radians_per_m), min_radians_per_segment * compressed.segments_per_m), radians_per_m);
    const double rest_rad_per_m = 2 * geometry::pi * (turning.terms[2] - rounded_turns);
    const double segments_per_radian = compressed.segments_per_m / scale;
    rise->turns_per_m = rounded_turns;
    rise->radians_per_m = static_cast<float>(rest_rad_per_m);
    for (int i = 0; i < 3; ++i) rise->bend[i] = static_cast<float>(path.square.terms[3 + i] * scale);
    for (int i = 0; i < 6; ++i) rise->bend[3 + i] = static_cast<float>(path.cube.terms[4 + i] * scale);
    rise->segments_per_radian = static_cast<float>(segments_per_radian);
    rise->segments_per_m =
        static_cast<float>(peak_slope.terms[2] * compressed.segments_per_m - rest_rad_per_m * segments_per_radian);
  }
  return true;
}

/// Chooses the method for a pulse and a tile. With `has_rise` it also fills `rise`, and without it the tile must be
/// level. The beam must be the one near the tile's centre.
template <bool has_rise = false>
WAKELINE_HOST_DEVICE Expansion expand(const CompressedPulse& compressed, int segments, const Beam& beam,
                                      const Tile& tile, RiseExpansion* rise = nullptr) {
  const Antennas& antennas = compressed.antennas;
  const double radius_m = tile.radius_m();
  Expansion result{};
  if (!may_see(compressed, segments, beam, {tile.centre, radius_m})) return result;
  const bool is_flat = beam.taper.is_flat();
  const bool evenly_lit = is_flat && beam.depth_m(tile.centre, antennas) > radius_m;
  if ((evenly_lit || Gate::can_serve(antennas, beam, tile)) &&
      fit_cubic<has_rise>(compressed, segments, tile, radius_m, result, rise)) {
    if (!evenly_lit) result.method = is_flat ? Expansion::gated_cubic : Expansion::tapered_cubic;
  } else if (!is_flat || dot(antennas.coupling_m, antennas.coupling_m) > 0) {
    result.method = Expansion::exact;
  } else if (evenly_lit && antennas.are_one()) {
    result.method = Expansion::exact_and_plain;
  } else {
    result.method = beam.is_fan() || beam.has_dwell() ? Expansion::exact : Expansion::exact_in_cone;
  }
  return result;
}

}  // namespace wakeline::imaging
