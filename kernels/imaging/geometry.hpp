#pragma once

#include "kernels/imaging/taper.hpp"
#include "kernels/motion/vec3.hpp"

/// A path is the distance that a wave travels from the transmitter by way of a point to the receiver.
namespace wakeline::imaging {

using motion::Vec3;

/// On the GPU it spares the last bit and the special cases of a true root.
WAKELINE_HOST_DEVICE double root(double square) {
#ifdef __CUDA_ARCH__
  double inverse = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(square + 1e-200));
  const double rough = square * inverse;
  const double miss = 1 - rough * inverse;
  return rough + rough * miss * (0.5 + 0.375 * miss);
#else
  return std::sqrt(square);
#endif
}

struct Antennas {
  Vec3 tx;
  Vec3 rx;     ///< At the time of transmission.
  Vec3 drift;  ///< The receiver's velocity over the wave's speed.
  Vec3 axis;   ///< Of the beam, a unit vector from the transmitter.

  WAKELINE_HOST_DEVICE bool are_one() const {
    const Vec3 apart = tx - rx;
    return dot(apart, apart) + dot(drift, drift) == 0;
  }

  /// The way back from a point that is `out_m` from the transmitter, to where the receiver is when the echo meets it.
  WAKELINE_HOST_DEVICE double back_m(const Vec3& point, double out_m) const {
    const Vec3 away = point - rx - drift * out_m;
    const double closing = dot(away, drift);
    const double slack = 1 - dot(drift, drift);
    return (root(closing * closing + slack * dot(away, away)) - closing) * (1 / slack);
  }

  WAKELINE_HOST_DEVICE double path_m(const Vec3& point) const {
    const double out_m = length(point - tx);
    return out_m + back_m(point, out_m);
  }
};

/// A cone about each pulse's axis.
struct Beam {
  double edge_cosine = -2;  ///< Below −1 there is no beam.
  double edge_sine = 0;
  Taper taper;

  static Beam of_width(double width_rad, Taper taper) {
    return width_rad > 0 ? Beam{std::cos(width_rad / 2), std::sin(width_rad / 2), taper} : Beam{};
  }

  WAKELINE_HOST_DEVICE bool exists() const { return edge_cosine >= -1; }

  /// How far inside the cone a point is, at `offset` from its tip. Outside it is negative, and no more than the truth.
  WAKELINE_HOST_DEVICE double depth_m(const Vec3& offset, const Vec3& axis) const {
    return exists() ? dot(offset, axis) * edge_sine - length(across(offset, axis)) * edge_cosine : motion::unlimited;
  }
};

/// One pulse, and where its compressed echo lies.
struct Ping {
  Antennas antennas;
  double first_m;  ///< The path at the start of its first segment.
  double segments_per_m;
  double turns_per_m;  ///< Of the phase that a pixel gives back.
  double first_turns;
};

/// The straight line between two neighbouring range bins.
struct alignas(16) Segment {
  Complex middle;
  Complex rise;

  /// From −½ to ½.
  WAKELINE_HOST_DEVICE Complex at(float along) const { return middle + rise * along; }
};

inline constexpr int tile_side = 32;

/// A square of pixels on a level surface, or at heights above that.
struct Tile {
  Vec3 centre;
  Vec3 column_step;
  Vec3 row_step;
  Vec3 up;
  double height_m;              ///< Of the centre.
  double relief_m;              ///< The most by which a pixel's height differs from that.
  std::array<Vec3, 3> curve{};  ///< On a map, the terms in x², xy and y²,
  double spread_per_m = 0;      ///< and how fast verticals part as they rise.

  /// From the centre to the outermost pixels.
  static constexpr float reach = (tile_side - 1) / 2.F;

  WAKELINE_HOST_DEVICE Vec3 point(int column, int row, double rise_m) const {
    const double x = column - double{reach};
    const double y = row - double{reach};
    return centre + (column_step * x + row_step * y) * (1 + rise_m * spread_per_m) + up * rise_m + curve[0] * (x * x) +
           curve[1] * (x * y) + curve[2] * (y * y);
  }

  WAKELINE_HOST_DEVICE double radius_m() const {
    const double level =
        dot(column_step, column_step) + dot(row_step, row_step) + 2 * std::abs(dot(column_step, row_step));
    return 1.001 * std::sqrt(level * (reach * reach) + relief_m * relief_m);
  }
};

struct Ball {
  Vec3 centre;
  double radius_m;
};

/// False only if no point of the ball is both in the beam and in the range window.
WAKELINE_HOST_DEVICE bool may_see(const Ping& ping, int segments, const Beam& beam, const Ball& ball) {
  const Antennas& antennas = ping.antennas;
  if (beam.depth_m(ball.centre - antennas.tx, antennas.axis) < -ball.radius_m) return false;
  const double middle_m = antennas.path_m(ball.centre) - ping.first_m;
  const double spread_m = 2 * ball.radius_m / (1 - length(antennas.drift));
  return middle_m + spread_m >= 0 && (middle_m - spread_m) * ping.segments_per_m <= segments;
}

}  // namespace wakeline::imaging
