#pragma once

#include <cmath>
#include <numbers>

#include "kernels/geometry/vec2.hpp"

namespace wakeline::tracks {

using geometry::Vec2;

inline constexpr float pi = std::numbers::pi_v<float>;
/// Transverse momentum in GeV/c, for each tesla and centimetre of radius.
inline constexpr float gev_per_tesla_cm = 0.00299792458F;

WAKELINE_HOST_DEVICE Vec2 heading(float angle_rad) { return {std::cos(angle_rad), std::sin(angle_rad)}; }
WAKELINE_HOST_DEVICE float square(float value) { return value * value; }
/// Unlike std::fmin and std::fmax, these are one instruction on the CPU too. With a NaN they give `b`.
WAKELINE_HOST_DEVICE float smaller(float a, float b) { return a < b ? a : b; }
WAKELINE_HOST_DEVICE float larger(float a, float b) { return a > b ? a : b; }
WAKELINE_HOST_DEVICE float within(float value, float low, float high) { return smaller(larger(value, low), high); }

/// atan2 to 2e-6, from a polynomial that vectorises.
WAKELINE_HOST_DEVICE float angle_of(Vec2 a) {
  const float x = std::fabs(a.x);
  const float y = std::fabs(a.y);
  const float ratio = (x < y ? x : y) / ((x < y ? y : x) + 1e-30F);
  const float s = square(ratio);
  const float octant =
      ratio *
      (0.99997726F + s * (-0.33262347F + s * (0.19354346F + s * (-0.11643287F + s * (0.05265332F - s * 0.0117212F)))));
  const float quadrant = x < y ? pi / 2 - octant : octant;
  return std::copysign(a.x < 0 ? pi - quadrant : quadrant, a.y);
}

/// The straight way from one end of an arc to the other.
struct Chord {
  Vec2 half_turn;  ///< Its direction, as seen along the tangent at the arc's start.
  bool is_slight;  ///< The arc turns so little that formulas which divide by its curvature lose their digits.
  float length_cm;

  WAKELINE_HOST_DEVICE Chord(float curvature, float arc_cm)
      : half_turn(heading(0.5F * curvature * arc_cm)),
        is_slight(std::fabs(curvature * arc_cm) < 2e-2F),
        length_cm(is_slight ? arc_cm : 2 * half_turn.y / curvature) {}
};

/// A directed circle, or a straight line, in centimetres. Left is positive, for distances and for curvature.
struct Circle {
  Vec2 point;
  Vec2 tangent;
  float curvature;

  WAKELINE_HOST_DEVICE Vec2 local(Vec2 position) const { return into(tangent, position - point); }

  /// The height over the circle's plane on the Riemann paraboloid: d − curvature·d²/2 at a distance d.
  WAKELINE_HOST_DEVICE float height(Vec2 position) const {
    const Vec2 offset = position - point;
    return cross(tangent, offset) - 0.5F * curvature * norm(offset);
  }
  WAKELINE_HOST_DEVICE float distance(Vec2 position) const {
    const float lifted = height(position);
    return 2 * lifted / (1 + std::sqrt(std::fmax(0.F, 1 - 2 * curvature * lifted)));
  }
  /// The length of arc to the point that is nearest to `position`, within half a turn either way.
  WAKELINE_HOST_DEVICE float along(Vec2 position) const {
    const Vec2 at = local(position);
    if (std::fabs(curvature) < 1e-6F) return at.x;
    return angle_of({1 - curvature * at.y, curvature * at.x}) / curvature;
  }
  /// The same circle, described at a point further along it.
  WAKELINE_HOST_DEVICE Circle advanced(float arc_cm) const { return advanced(Chord(curvature, arc_cm)); }
  WAKELINE_HOST_DEVICE Circle advanced(const Chord& chord) const {
    const Vec2 direction = out_of(tangent, chord.half_turn);
    return {point + direction * chord.length_cm, unit(out_of(direction, chord.half_turn)), curvature};
  }
  WAKELINE_HOST_DEVICE Circle reversed() const { return {point, tangent * -1, -curvature}; }
  WAKELINE_HOST_DEVICE float radius_cm() const { return 1 / std::fmax(std::fabs(curvature), 1e-6F); }
  WAKELINE_HOST_DEVICE Vec2 centre() const { return point + left_of(tangent) * std::copysign(radius_cm(), curvature); }
};

/// A wire, and the distance at which a track passes it: positive if the wire is on the track's left.
struct Isochrone {
  Vec2 wire;
  float signed_cm;
};

/// The circle that touches three isochrones, in their order. It is NaN if there is none.
///
/// Shrinking all three by the first leaves a circle through a point, which a conformal map about that point
/// straightens.
WAKELINE_HOST_DEVICE Circle touching(const Isochrone& first, const Isochrone& second, const Isochrone& third) {
  const auto mapped = [&](const Isochrone& other) {
    const Vec2 wire = other.wire - first.wire;
    const float radius = other.signed_cm - first.signed_cm;
    const float scale = 1 / (norm(wire) - square(radius));
    return Isochrone{wire * scale, radius * scale};
  };
  const Isochrone near = mapped(second);
  const Isochrone far = mapped(third);
  const float inverse_length = 1 / length(near.wire - far.wire);
  const float cosine = (near.signed_cm - far.signed_cm) * inverse_length;
  const Vec2 normal = out_of((near.wire - far.wire) * inverse_length, {cosine, std::sqrt(1 - square(cosine))});
  const float shrunk = 2 * (dot(normal, near.wire) - near.signed_cm);
  return {first.wire - normal * first.signed_cm, left_of(normal) * -1, shrunk / (1 + shrunk * first.signed_cm)};
}

}  // namespace wakeline::tracks
