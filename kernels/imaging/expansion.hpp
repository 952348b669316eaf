#pragma once

#include "kernels/imaging/geometry.hpp"

/// Over a level tile, one pulse's path is a cubic in a pixel's column x and row y, counted from the centre. Its
/// coefficients are found in doubles, and whole turns are taken out of the phase's, so floats do for the pixels at any
/// range. A pixel then needs no root, and costs the same for one antenna as for two that move.
namespace wakeline::imaging {

/// A polynomial whose terms all have one degree. The i-th has yⁱ.
template <int degree>
struct Form {
  std::array<double, degree + 1> terms{};

  WAKELINE_HOST_DEVICE Form operator+(Form other) const {
    for (int i = 0; i <= degree; ++i) other.terms[i] += terms[i];
    return other;
  }

  WAKELINE_HOST_DEVICE Form operator*(double factor) const {
    Form scaled;
    for (int i = 0; i <= degree; ++i) scaled.terms[i] = terms[i] * factor;
    return scaled;
  }

  WAKELINE_HOST_DEVICE Form<degree + 1> operator*(const Form<1>& line) const {
    Form<degree + 1> product;
    for (int i = 0; i <= degree; ++i) {
      product.terms[i] += terms[i] * line.terms[0];
      product.terms[i + 1] += terms[i] * line.terms[1];
    }
    return product;
  }

  /// Its largest size over a tile, or more.
  WAKELINE_HOST_DEVICE double bound() const {
    double sum = 0;
    for (int i = 0; i <= degree; ++i) sum += std::abs(terms[i]);
    for (int i = 0; i < degree; ++i) sum *= Tile::reach;
    return sum;
  }
};

WAKELINE_HOST_DEVICE Form<1> along(const Vec3& direction, const Vec3& x_step, const Vec3& y_step) {
  return {{dot(direction, x_step), dot(direction, y_step)}};
}

/// The terms by which a distance bends, for a point that takes these steps.
struct Bend {
  Form<2> square;
  Form<3> cube;

  WAKELINE_HOST_DEVICE Bend(const Vec3& sight, double nearness, const Vec3& x_step, const Vec3& y_step) {
    const Form<1> away = along(sight, x_step, y_step);
    const Form<2> whole{{dot(x_step, x_step), 2 * dot(x_step, y_step), dot(y_step, y_step)}};
    square = (whole + away * away * -1.0) * (nearness / 2);
    cube = square * away * -nearness;
  }
};

/// What one pulse needs for one tile.
struct alignas(16) Expansion {
  enum Method : std::uint8_t { unseen, cubic, exact, exact_and_plain };

  std::array<float, 3> place;  ///< In segments from `segment`: the terms in 1, x and y.
  int segment;
  std::array<float, 3> phase;  ///< The same in radians.
  Method method;               ///< Plain is one antenna at rest, with the whole tile evenly in its beam.
  std::array<float, 7> bend;   ///< Of the place: x², xy, y², x³, x²y, xy² and y³.
  float radians_per_segment;
};

/// At a tile's corners. Over all of it the error is under a sixth of this.
inline constexpr double most_phase_error_rad = 4e-4;
/// Past these the rounding of floats would come within 80 dB of the signal.
inline constexpr double most_bend_rad = 200;
inline constexpr double most_tile_segments = 1500;

WAKELINE_HOST_DEVICE double fraction(double turns) { return turns - std::nearbyint(turns); }

WAKELINE_HOST_DEVICE Expansion expand(const Ping& ping, int segments, const Beam& beam, const Tile& tile) {
  const Antennas& antennas = ping.antennas;
  const double radius_m = tile.radius_m();
  Expansion result{};
  if (!may_see(ping, segments, beam, {tile.centre, radius_m})) return result;
  const Vec3 out = tile.centre - antennas.tx;
  const bool evenly_lit = beam.taper.is_flat() && beam.depth_m(out, antennas.axis) > radius_m;
  result.method = evenly_lit && antennas.are_one() ? Expansion::exact_and_plain : Expansion::exact;
  if (!evenly_lit || tile.relief_m > 0) return result;

  const double out_m = length(out);
  const double back_m = antennas.back_m(tile.centre, out_m);
  const Vec3& drift = antennas.drift;
  const Vec3 out_sight = out * (1 / out_m);
  const Vec3 back_sight = (tile.centre - antennas.rx - drift * (out_m + back_m)) * (1 / back_m);
  // A longer path gives the receiver longer to move, which changes the path in turn.
  const double gain = 1 / (1 + dot(back_sight, drift));
  const Form<1> slope = along(out_sight + back_sight, tile.column_step, tile.row_step) * gain;
  const Vec3 x_step = tile.column_step - drift * slope.terms[0];
  const Vec3 y_step = tile.row_step - drift * slope.terms[1];
  const Bend out_bend(out_sight, 1 / out_m, tile.column_step, tile.row_step);
  const Bend back_bend(back_sight, 1 / back_m, x_step, y_step);
  const Vec3 sights = out_sight + back_sight;
  const Form<2> sag{{dot(sights, tile.curve[0]), dot(sights, tile.curve[1]), dot(sights, tile.curve[2])}};
  const Form<2> square = (out_bend.square + back_bend.square + sag) * gain;
  const Form<3> cube =
      (out_bend.cube + back_bend.cube + square * along(across(drift, back_sight), x_step, y_step) * (-1 / back_m)) *
      gain;

  const double radians_per_m = 2 * motion::pi * ping.turns_per_m;
  const double nearness = radius_m / motion::least(out_m, back_m);
  const double error_m = radius_m * nearness * (nearness * nearness / 4 + radius_m * tile.spread_per_m);
  const double bend_m = square.bound() + cube.bound();
  const double place = (out_m + back_m - ping.first_m) * ping.segments_per_m;
  const double spread = (slope.bound() + bend_m) * ping.segments_per_m + 1;
  if (!(nearness < 0.1 && error_m * (std::abs(radians_per_m) + ping.segments_per_m) < most_phase_error_rad &&
        bend_m * std::abs(radians_per_m) < most_bend_rad && spread < most_tile_segments && place > spread &&
        place + spread < segments))
    return result;

  const auto in_segments = [&](double metres) { return static_cast<float>(metres * ping.segments_per_m); };
  const auto radians = [](double turns) { return static_cast<float>(2 * motion::pi * fraction(turns)); };
  // Pixels lie at halves, so an odd number of turns that is taken out of a slope leaves half a turn.
  const Form<1> turning = slope * ping.turns_per_m;
  const double halves = (std::nearbyint(turning.terms[0]) + std::nearbyint(turning.terms[1])) / 2;
  result.method = Expansion::cubic;
  result.segment = static_cast<int>(place);
  result.place = {static_cast<float>(place - result.segment - 0.5), in_segments(slope.terms[0]),
                  in_segments(slope.terms[1])};
  result.phase = {radians((out_m + back_m - ping.first_m) * ping.turns_per_m + ping.first_turns + halves),
                  radians(turning.terms[0]), radians(turning.terms[1])};
  for (int i = 0; i < 3; ++i) result.bend[i] = in_segments(square.terms[i]);
  for (int i = 0; i < 4; ++i) result.bend[3 + i] = in_segments(cube.terms[i]);
  result.radians_per_segment = static_cast<float>(radians_per_m / ping.segments_per_m);
  return result;
}

}  // namespace wakeline::imaging
