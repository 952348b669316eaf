#pragma once

#include <span>
#include <vector>

#include "common/compute/buffer.hpp"
#include "kernels/tracks/geometry.hpp"

namespace wakeline::tracks {

struct Particle {
  std::uint64_t key;  ///< Chooses its random numbers.
  float x_cm, y_cm, z_cm;
  float phi_rad;
  float pt_gev;
  float pz_gev;
  int charge;
};

/// A particle's way through one tube.
struct Firing {
  std::uint32_t tube;  ///< Its place in the geometry.
  float isochrone_cm;
};

struct TracerSettings {
  std::uint64_t seed = 1;
  float field_tesla = 2;
  float smear_cm = 0.015F;
  float scattering = 1;  ///< Relative to PANDA's straws.
};

/// Follows particles along their helices through the tubes, a thread each, with multiple scattering.
class Tracer {
 public:
  /// A looper is given up after so many tubes.
  static constexpr int most_firings = 127;
  struct Path {
    int count;
    Firing firings[most_firings];  // NOLINT(modernize-avoid-c-arrays)

    std::span<const Firing> fired() const { return {firings, static_cast<std::size_t>(count)}; }
  };

  Tracer(Backend backend, const Geometry& geometry, const TracerSettings& settings);

  /// Waits for the result, which is valid until the next call.
  std::span<const Path> trace(std::span<const Particle> particles);

 private:
  TracerSettings settings_;
  Layout layout_;
  Stream stream_;
  Buffer<Wire> wires_;
  Buffer<std::int32_t> cell_starts_;
  Buffer<std::uint16_t> cell_tubes_;
  Buffer<Particle> particles_;
  Buffer<Path> paths_, host_paths_;
};

}  // namespace wakeline::tracks
