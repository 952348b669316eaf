#pragma once

#include <array>
#include <cstdint>

#include "kernels/tracks/detector/geometry.hpp"

namespace wakeline::tracks {

inline constexpr std::uint16_t no_tube = max_tubes;

struct SpacePoint {
  float x_cm, y_cm, z_cm;
};

/// A helix at its point nearest the z axis, from its hits alone.
struct Perigee {
  float d0_cm;  ///< The point is at d0 × (−sin φ, cos φ).
  float phi_rad;
  float curvature_per_cm;
  float z0_cm;  ///< This and the dip are NaN if no skewed tube or point tells them.
  float dip;
  /// The covariance of those five, as the lower triangle by rows.
  std::array<float, 15> covariance;
};

struct Track {
  enum Flag : std::uint8_t {
    primary = 1,          ///< It comes from the beam, which is then its start and part of its fit.
    looper = 2,           ///< It makes more than half a turn. The fit is that of its first arc.
    rough = 4,            ///< The fit is to the wires alone, because the isochrones fit no circle.
    unsigned_charge = 8,  ///< The hits do not tell which way it flew or bent, so its charge is not known.
  };

  std::int32_t time_ns;  ///< The event's time is this plus `t0_ns`, counted as the hits' times are.
  float t0_ns;
  float t0_sigma_ns;
  /// A primary starts at its point nearest the beam, and another track at its first hit.
  float x_cm, y_cm, z_cm;
  float phi_rad;
  float phi_sigma_rad;
  float curvature_per_cm;  ///< The curvature is positive for a turn to the left.
  float curvature_sigma_per_cm;
  float dip;  ///< dz for each centimetre of arc. This and z are NaN if no skewed tube or point tells them.
  float dip_sigma;
  float length_cm;  ///< The length of the fitted arc, from the track's start.
  float chi2;
  std::int32_t ndf;
  std::uint32_t flags;
  std::uint32_t first_hit;  ///< The index of its first hit among the TrackHits.
  std::uint32_t hits;
  std::int32_t slice;
  Perigee perigee;
};

/// A hit's isochrone less the distance that its track's other hits give. It is NaN where they give none that is good.
struct Residual {
  float cm;
  float pull;  ///< The same in standard deviations, of the hit and of that distance together.
};

/// One hit of a track.
struct TrackHit {
  std::uint32_t bits;

  /// Returns the hit's index among the Hits.
  std::uint32_t index() const { return bits >> 2; }
  /// 1 if the wire is on the track's left, −1 if on its right, and 0 for a hit that is not in the fit.
  int side() const { return static_cast<int>(bits & 3) - 1; }
};

}  // namespace wakeline::tracks
