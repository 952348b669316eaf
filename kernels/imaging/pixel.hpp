#pragma once

#include <bit>

#include "kernels/imaging/expansion.hpp"

/// What one pulse gives to one pixel.
namespace wakeline::imaging {

/// Where to read the compressed echo, and what to multiply it by.
struct EchoLookup {
  int segment;
  float along;
  Complex phase_factor;
};

/// Adding this rounds a float to a whole number, which then stands in its lowest bits.
inline constexpr float rounder = 0x1.8p23F;
inline constexpr int rounder_bits = std::bit_cast<int>(rounder);

WAKELINE_HOST_DEVICE Complex phasor_of_radians(float radians) {
#ifdef __CUDA_ARCH__
  return {__cosf(radians), __sinf(radians)};
#else
  const float turns = radians * static_cast<float>(0.5 / geometry::pi);
  // Least-squares fits over one turn, good to 7e-6. Their chains are shorter than those of `phasor`.
  const float x = turns - (turns + rounder - rounder);
  const float x2 = x * x;
  const float x4 = x2 * x2;
  return {0.99999921F + x2 * -19.73898F + x4 * (64.928656F + x2 * -85.2716F + x4 * (58.790379F + x2 * -21.070905F)),
          x * (6.2830541F + x2 * -41.331121F + x4 * (81.365468F + x2 * -74.470789F + x4 * 32.768526F))};
#endif
}

/// Adds a third-order term to a sum, unless the expansion leaves those out.
template <bool is_cubic>
WAKELINE_HOST_DEVICE float with_third(float sum, float factor, float term) {
  return is_cubic ? sum + factor * term : sum;
}

/// A polynomial in the row.
template <bool is_cubic>
struct RowPolynomial {
  std::array<float, 4> terms;

  /// Returns the same polynomial with its origin moved to `row`.
  WAKELINE_HOST_DEVICE RowPolynomial from(float row) const {
    const float first = with_third<is_cubic>(terms[2], row, terms[3]);
    const float second = with_third<is_cubic>(first, row, terms[3]);
    const float slope = terms[1] + row * first;
    return {{terms[0] + row * slope, slope + row * second, with_third<is_cubic>(second, row, terms[3]), terms[3]}};
  }

  /// Evaluates it in a form whose two brackets are the same for a row and for its mirror image.
  WAKELINE_HOST_DEVICE float operator()(float row) const {
    return (terms[0] + row * row * terms[2]) + row * with_third<is_cubic>(terms[1], row * row, terms[3]);
  }
};

/// The terms of an expansion that have the rise h, along one column of its tile.
template <bool is_cubic>
struct RiseColumn {
  float segments_per_m;
  float turns_per_m;
  float segments_per_radian;
  std::array<float, 6> bend;  ///< The phase's other terms in h, yh, y²h, h², yh² and h³.

  /// Rows y will count from `origin`.
  WAKELINE_HOST_DEVICE static RiseColumn of(const RiseExpansion& whole, float x, float origin) {
    const std::array<float, 9>& bend = whole.bend;
    const float linear = with_third<is_cubic>(bend[1], x, bend[4]);
    const float halfway = with_third<is_cubic>(linear, origin, bend[5]);
    return {whole.segments_per_m,
            whole.turns_per_m,
            whole.segments_per_radian,
            {whole.radians_per_m + x * with_third<is_cubic>(bend[0], x, bend[3]) + origin * halfway,
             with_third<is_cubic>(halfway, origin, bend[5]), bend[5],
             with_third<is_cubic>(with_third<is_cubic>(bend[2], x, bend[6]), origin, bend[7]), bend[7], bend[8]}};
  }

  WAKELINE_HOST_DEVICE void add(float y, float h, float& position, float& radians) const {
    const float bent = with_third<is_cubic>(bend[0], y * y, bend[2]) + y * bend[1] +
                       h * with_third<is_cubic>(with_third<is_cubic>(bend[3], y, bend[4]), h, bend[5]);
    // The fused product is exact, so no digit of the fraction is lost to the whole turns.
    const float turns = std::fma(h, turns_per_m, rounder - (h * turns_per_m + rounder));
    position += h * (segments_per_m + bent * segments_per_radian);
    radians = radians + h * bent + turns * static_cast<float>(2 * geometry::pi);
  }
};

/// An expansion along one column of its tile.
template <bool is_cubic>
struct Column {
  RowPolynomial<is_cubic> position;
  RowPolynomial<is_cubic> phase;

  WAKELINE_HOST_DEVICE static Column of(const Expansion& whole, float x) {
    const std::array<float, 7>& bend = whole.bend;
    const float constant = x * x * with_third<is_cubic>(bend[0], x, bend[3]);
    const float linear = x * with_third<is_cubic>(bend[1], x, bend[4]);
    const float square = with_third<is_cubic>(bend[2], x, bend[5]);
    const float scale = whole.radians_per_segment;
    return {{{whole.position[0] + x * whole.position[1] + constant, whole.position[2] + linear, square, bend[6]}},
            {{whole.phase[0] + x * whole.phase[1] + scale * constant, whole.phase[2] + scale * linear, scale * square,
              scale * bend[6]}}};
  }

  WAKELINE_HOST_DEVICE Column from(float row) const { return {position.from(row), phase.from(row)}; }
};

/// Looks up the pixels of one column by one of the methods in floats.
template <Expansion::Method method, bool has_rise>
struct ColumnLookup {
  static constexpr bool is_cubic = method != Expansion::quadratic;

  Column<is_cubic> level;
  RiseColumn<is_cubic> rise{};
  ColumnGate gate{};
  Taper taper{};
  float origin_row;

  /// Rows will count from `origin`. Only those of `rise_terms` and `gate_terms` that are needed are read.
  WAKELINE_HOST_DEVICE ColumnLookup(const Expansion& expansion, const RiseExpansion* rise_terms, const Gate* gate_terms,
                                    const Beam& beam, float x, float origin)
      : level(Column<is_cubic>::of(expansion, x).from(origin)), origin_row(origin) {
    if constexpr (has_rise) rise = RiseColumn<is_cubic>::of(*rise_terms, x, origin);
    if constexpr (Expansion::needs_gate(method)) gate = gate_terms->column(x);
    if constexpr (method == Expansion::tapered_cubic) taper = beam.taper;
  }

  /// The lookup's segment counts from the expansion's, and has `rounder_bits` added.
  WAKELINE_HOST_DEVICE EchoLookup operator()(float row, float rise_m) const {
    float at = level.position(row);    // NOLINT(misc-const-correctness)
    float radians = level.phase(row);  // NOLINT(misc-const-correctness)
    if constexpr (has_rise) rise.add(row, rise_m, at, radians);
    const float rounded = at + rounder;
    Complex factor = phasor_of_radians(radians);  // NOLINT(misc-const-correctness)
    if constexpr (Expansion::needs_gate(method))
      factor = factor * gate.weight < has_rise, method == Expansion::tapered_cubic > (origin_row + row, rise_m, taper);
    return {__builtin_bit_cast(int, rounded), at - (rounded - rounder), factor};
  }
};

/// Returns a point's weight in any beam, by doubles. It has no branch, so that loops around it vectorise.
WAKELINE_HOST_DEVICE float weight_in_beam(const Beam& beam, const Antennas& antennas, const Vec3& point, double out_m) {
  const Vec3 out = point - antennas.tx;
  const double ahead_m = dot(out, antennas.axis);
  const double aside_m = dot(out, antennas.along);
  const double abeam_m = fast_sqrt(std::abs(out_m * out_m - aside_m * aside_m));
  const double late_s = antennas.time_s - beam.dwell_centre(point);
  const double half_s = beam.half_dwell(point);
  // The position across the taper is the root of this over that.
  double off_axis = beam.is_fan() ? aside_m * aside_m : out_m - ahead_m;
  double edge = beam.is_fan() ? out_m * out_m * beam.along_sine * beam.along_sine : out_m * (1 - beam.edge_cosine);
  off_axis = beam.has_dwell() ? late_s * late_s : off_axis;
  edge = beam.has_dwell() ? half_s * std::abs(half_s) : edge;
  const float weight = beam.taper(std::sqrt(std::abs(static_cast<float>(off_axis) / static_cast<float>(edge + 1e-30))));
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): && would keep the CPU from vectorising.
  return (off_axis <= edge) & (ahead_m >= beam.edge_cosine * abeam_m) ? weight : 0;
}

/// Looks up a pixel by one of the exact methods, in doubles. A pixel that is not seen gets a factor of 0.
template <Expansion::Method method>
WAKELINE_HOST_DEVICE EchoLookup read_exactly(const CompressedPulse& compressed, int segments, const Beam& beam,
                                             const Vec3& point) {
  constexpr double wide_rounder = 0x1.8p52;
  const Antennas& antennas = compressed.antennas;
  const Vec3 out = point - antennas.tx;
  const double out_m = fast_sqrt(dot(out, out));
  const double back_m = method == Expansion::exact_and_plain ? out_m : antennas.back_m(point, out_m);
  const double beyond_m = out_m + back_m - compressed.first_m;
  const double peak_m =
      method == Expansion::exact ? beyond_m - dot(out, antennas.coupling_m) / (out_m + 1e-100) : beyond_m;
  const double position = peak_m * compressed.segments_per_m - 0.5;
  const double rounded = position + wide_rounder;
  const double turns = beyond_m * compressed.turns_per_m + compressed.first_turns;
  // NOLINTBEGIN(readability-implicit-bool-conversion): && would keep the CPU from vectorising.
  const bool seen = (position > -0.5) & (position < segments - 0.5) &
                    ((method != Expansion::exact_in_cone) | (dot(out, antennas.axis) >= beam.edge_cosine * out_m));
  // NOLINTEND(readability-implicit-bool-conversion)
  float weight = seen ? 1 : 0;  // NOLINT(misc-const-correctness)
  if constexpr (method == Expansion::exact) weight *= weight_in_beam(beam, antennas, point, out_m);
  const auto segment = static_cast<int>(__builtin_bit_cast(std::int64_t, rounded));
  const Complex phase_factor = phasor_of_radians(static_cast<float>(turns - (turns + wide_rounder - wide_rounder)) *
                                                 static_cast<float>(2 * geometry::pi));
  return {seen ? segment : 0, static_cast<float>(position - (rounded - wide_rounder)), phase_factor * weight};
}

}  // namespace wakeline::imaging
