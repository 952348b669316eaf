#pragma once

#include <memory>
#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/tracks/detector/drift.hpp"
#include "kernels/tracks/detector/neighbours.hpp"
#include "kernels/tracks/finder/search/finder_settings.hpp"
#include "kernels/tracks/finder/search/slice_reach.hpp"
#include "kernels/tracks/finder/search/slices.hpp"
#include "kernels/tracks/fit/track.hpp"

namespace wakeline::tracks {

/// Hits in the order of their times, in the back end's memory.
struct Hits {
  /// Times may count from any start. With isochrones they only tell the events apart.
  std::span<const std::int32_t> times_ns;
  std::span<const std::uint16_t> tubes;  ///< Each is a tube's index in the geometry, or `no_tube` for a point.
  std::span<const float> isochrones_cm;  ///< A stream has no isochrones.
  std::span<const SpacePoint> points;    ///< There are either no points, or one for each hit.
  std::span<const float> sigmas_cm;      ///< Each hit's own error. With none, or with 0, the resolution holds.
};

/// The spans are valid until the finder's next start.
struct FinderResult {
  std::span<const Track> tracks;
  std::span<const TrackHit> track_hits;
  std::span<const Residual> residuals;  ///< If they were asked for, there is one for each TrackHit.
};

/// The longest time between two hits of a track.
inline int reach_ns(const DriftTable& drift) { return drift.longest_ns() + drift.longest_ns() / 8 + 1; }

/// A slice's tracks depend on the hits of at most so many slices to either side.
constexpr int context_slices(Method method) { return method == Method::walk ? 32 : 6; }

/// Finds and fits the tracks of any number of slices at once.
class Finder {
 public:
  Finder(Backend backend, const Geometry& geometry, const Neighbours& neighbours, const DriftTable& drift,
         const FinderSettings& settings);
  ~Finder();

  /// `slices` and `host_times_ns`, the same times again, are in the host's memory.
  /// Throws std::invalid_argument if the slices are not those of a Slicer. There must be a hit.
  /// A caller whose times are only on a GPU gives each slice's reach in their place.
  void start(const Hits& hits, std::span<const Slice> slices, std::span<const std::int32_t> host_times_ns,
             Stream& stream, bool with_residuals = false, std::span<const SliceReach> reaches = {});
  /// Waits for the search. The tracks are in the order of their slices. Without `fetches_hits`, their hits stay in the
  /// back end's memory.
  FinderResult finish(Stream& stream, bool fetches_hits = true);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wakeline::tracks
