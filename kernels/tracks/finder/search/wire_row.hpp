#pragma once

#include "kernels/tracks/fit/track_state.hpp"

/// Wires in one straight row cannot tell a track from its mirror image in that row.
namespace wakeline::tracks {

/// Returns the state of a mirror image, whose circle is given.
WAKELINE_HOST_DEVICE TrackState mirrored(TrackState state, const Circle& image) {
  state.circle = image;
  state.covariance.transform([](const Parameters& p)
                                 WAKELINE_INLINED { return Parameters{-p[0], -p[1], -p[2], p[3], p[4], p[5]}; });
  return state;
}

struct WireRow {
  Vec2 point;
  Vec2 direction;

  WAKELINE_HOST_DEVICE static WireRow through(Vec2 first, Vec2 last) { return {first, unit(last - first)}; }

  WAKELINE_HOST_DEVICE bool has(Vec2 wire, float tolerance_cm) const {
    return std::fabs(cross(direction, wire - point)) < tolerance_cm;
  }
  WAKELINE_HOST_DEVICE Vec2 reflected(Vec2 vector) const { return direction * (2 * dot(direction, vector)) - vector; }
  WAKELINE_HOST_DEVICE Circle reflected(const Circle& circle) const {
    return {point + reflected(circle.point - point), reflected(circle.tangent), -circle.curvature};
  }
};

}  // namespace wakeline::tracks
