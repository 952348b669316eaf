#pragma once

#include <limits>
#include <utility>
#include <vector>

#include "kernels/tracks/drift.hpp"
#include "kernels/tracks/tracer.hpp"

namespace wakeline::tracks {

/// A hit, and what made it.
struct TrueHit {
  std::int64_t time_ns;
  std::int64_t event;     ///< −1 for noise.
  std::int64_t particle;  ///< Within its event.
  std::uint32_t tube;     ///< Its place in the geometry.
  float isochrone_cm;
  float pt_gev;
  float pz_gev;
  std::int8_t charge;
  bool primary;
  std::int64_t row = -1;  ///< In the file that it was recorded in.
};

struct CollisionSettings {
  double particles = 3.6;  ///< The mean number in an event, which has at least one.
  double secondaries = 0.1;
  double least_pt_gev = 0.15;
  double most_pt_gev = 1.5;
  TracerSettings tracing;
};

/// Makes events of particles that fly forward and outward. Secondaries start within a quarter of the outer radius.
class Collisions {
 public:
  Collisions(Backend backend, const Geometry& geometry, const CollisionSettings& settings);

  /// The hits of so many events, in their order, with isochrones and no times.
  std::vector<TrueHit> make(std::int64_t first_event, int events);

 private:
  Particle draw(std::int64_t event, int number) const;

  CollisionSettings settings_;
  float outer_cm_;
  Tracer tracer_;
};

struct BeamSettings {
  std::uint64_t seed = 1;
  double rate_hz = 2e6;  ///< The mean, over bursts and gaps.
  double burst_ns = 2000;
  double gap_ns = 0;
  double smear_cm = 0;
  double dead_share = 0;
  double noise_hz = 0;  ///< Of each tube.
};

/// Turns events into what the tubes report: a stream of times, with dead tubes and noise.
class Beam {
 public:
  Beam(const Geometry& geometry, const DriftTable& drift, const BeamSettings& settings);

  /// Gives times to the next `events` events, whose hits come in their order, or to those of them before `end_ns`.
  /// Returns the hits that no later event can precede, in the order of time.
  std::vector<TrueHit> pass(std::span<const TrueHit> hits, std::int64_t events,
                            std::int64_t end_ns = std::numeric_limits<std::int64_t>::max());

  /// The hits that `pass` has held back.
  std::vector<TrueHit> rest() { return std::exchange(waiting_, {}); }

  /// How many events have passed, and the time of the next.
  std::int64_t events() const { return event_; }
  std::int64_t event_ns() const { return event_ns_; }

  /// No hit that is still to come is before this time.
  std::int64_t now_ns() const { return event_ns_ + least_offset_ns_; }

 private:
  void advance();
  void add(TrueHit hit);

  const Geometry& geometry_;
  const DriftTable& drift_;
  BeamSettings settings_;
  std::vector<bool> dead_;
  std::int64_t least_offset_ns_ = 0;
  std::int64_t event_ = 0;
  std::int64_t event_ns_ = 0;
  std::int64_t smeared_ = 0;
  std::int64_t noise_hits_ = 0;
  long double beam_on_ns_ = 0;
  long double noise_ns_ = 0;
  std::vector<TrueHit> waiting_;
};

}  // namespace wakeline::tracks
