#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tracks/finder/finder.hpp"

namespace wakeline::python {

/// A hit of a tube, or a space point.
struct GivenHit {
  std::int64_t time;  ///< It is in nanoseconds, or the number of an event.
  std::int64_t row;   ///< Its index among the caller's hits or points.
  std::uint16_t tube;
  float isochrone_cm;
  float sigma_cm;
  tracks::SpacePoint point;
};

/// Some slices, as a Finder takes them, in the host's memory.
struct SliceWindow {
  std::vector<const GivenHit*> hits;
  std::vector<std::int32_t> times;
  std::vector<tracks::Slice> slices;
  std::vector<std::int32_t> starts;  ///< It has the index of each slice's first hit.
  std::vector<std::int64_t> shifts;  ///< Adding a slice's shift to its times gives the caller's times.
  /// So many slices at either end belong to the windows beside this one, and are searched to agree with those.
  int slices_before = 0;
  int slices_after = 0;
};

/// Puts hits in the order of their times, and cuts them into slices, and those into windows whose times fit 32 bits.
class HitSlices {
 public:
  /// With events, `drift` is null.
  HitSlices(std::vector<GivenHit> hits, const tracks::Geometry& geometry, const tracks::DriftTable* drift);

  /// The number of hits that are left out, because too many tubes fired at once.
  std::int64_t flooded_hits() const { return flooded_hits_; }

  bool at_end() const { return next_ == slices_.size(); }
  SliceWindow next_window(tracks::Method method);

 private:
  struct PlacedSlice {
    tracks::Slice slice;
    std::span<const GivenHit> hits;
    std::int64_t shift;  ///< Taking it from the times shortens all pauses before the slice.
    bool ends_at_pause;

    std::int64_t first_time() const { return hits.front().time - shift; }
  };

  void add(const tracks::Slice& slice, std::span<const GivenHit> hits, bool ends_at_pause);

  std::vector<GivenHit> hits_;
  std::int64_t reach_;
  std::vector<PlacedSlice> slices_;
  std::int64_t flooded_hits_ = 0;
  std::size_t next_ = 0;
};

}  // namespace wakeline::python
