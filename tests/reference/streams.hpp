#pragma once

#include <vector>

#include "common/compute/stream.hpp"
#include "kernels/tracks/simulation/digitiser.hpp"

namespace wakeline::reference {

/// Generated events in the built-in barrel at 2 T, as a stream. Each hit's row is its place.
struct HitStream {
  HitStream(Backend backend, int events, double rate_hz);

  tracks::Geometry geometry{tracks::panda_like_tubes()};
  tracks::DriftTable drift{{}, geometry.layout.tube_radius_cm};
  std::vector<tracks::TrueHit> hits;
};

}  // namespace wakeline::reference
