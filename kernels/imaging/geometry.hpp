#pragma once

#include <array>

#include "common/compute/complex.hpp"
#include "kernels/geometry/vec3.hpp"

/// A path is the distance that a wave travels from the transmitter by way of a point to the receiver.
namespace wakeline::imaging {

using geometry::Vec3;

/// A square root. On the GPU it gives up the last bit and the special cases, for speed.
WAKELINE_HOST_DEVICE double fast_sqrt(double square) {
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
  Vec3 rx;     ///< The receiver's position at the time of transmission.
  Vec3 drift;  ///< The receiver's velocity over the wave's speed.
  Vec3 axis;   ///< The beam's axis, as a unit vector from the transmitter.
  Vec3 along;  ///< A fan beam is narrow along this unit vector, which is square to the axis. It is zero for a cone.
  /// Motion during an FMCW sweep shortens the path at which an echo peaks by this vector's part along the line of
  /// sight.
  Vec3 coupling_m;
  double time_s = 0;  ///< The time on the clock of the collection's dwell.

  WAKELINE_HOST_DEVICE bool are_one() const {
    const Vec3 apart = tx - rx;
    return dot(apart, apart) + dot(drift, drift) == 0;
  }

  /// The way back from a point that is `out_m` from the transmitter, to where the receiver is when the echo meets it.
  WAKELINE_HOST_DEVICE double back_m(const Vec3& point, double out_m) const {
    const Vec3 away = point - rx - drift * out_m;
    const double closing = dot(away, drift);
    const double slack = 1 - dot(drift, drift);
    return (fast_sqrt(closing * closing + slack * dot(away, away)) - closing) * (1 / slack);
  }

  WAKELINE_HOST_DEVICE double path_m(const Vec3& point) const {
    const double out_m = length(point - tx);
    return out_m + back_m(point, out_m);
  }
};

/// One pulse, and where its compressed echo lies.
struct CompressedPulse {
  Antennas antennas;
  double first_m;  ///< The path at the start of its first segment.
  double segments_per_m;
  /// The phase correction of a pixel is `first_turns`, plus this for each metre of path past `first_m`.
  double turns_per_m;
  double first_turns;
};

/// Whole turns are taken out in doubles, so the phase keeps its digits.
WAKELINE_HOST_DEVICE Complex phasor_of_turns(double turns) {
  return phasor(static_cast<std::uint32_t>(static_cast<std::int64_t>((turns - std::floor(turns)) * 0x1p32)));
}

inline constexpr int tile_side = 32;

/// A square of pixels on a level surface, or at heights above that.
struct Tile {
  Vec3 centre;
  Vec3 column_step;
  Vec3 row_step;
  Vec3 up;
  double height_m;              ///< The height of the tile's centre.
  double relief_m;              ///< No pixel's height differs from the centre's by more than this.
  std::array<Vec3, 3> curve{};  ///< The terms in x², xy and y² by which a map projection's surface curves.
  double spread_per_m = 0;      ///< The steps grow by this fraction for each metre of height, as verticals diverge.

  /// The distance in pixels from the centre to the outermost row or column.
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

struct BoundingSphere {
  Vec3 centre;
  double radius_m;
};

}  // namespace wakeline::imaging
