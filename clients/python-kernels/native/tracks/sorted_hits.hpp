#pragma once

#include <optional>
#include <vector>

#include "clients/python-kernels/native/tracks/slice_steps.hpp"

namespace wakeline::python {

/// The hits of a call in the order of their times, in the back end's memory.
class SortedHits {
 public:
  struct Cuts {
    std::vector<SliceOutline> slices;
    std::int64_t masked_hits;
  };

  /// Sorts hits and cuts them into slices. It waits for the stream, and returns nothing if a value is invalid.
  std::optional<Cuts> cut(const GivenHits& given, std::span<const TubeEntry> table, int reach, Stream& stream);

  /// Whether most tubes fire at once. Only a slice with enough hits for that is fetched.
  bool is_flood(const SliceOutline& slice, const tracks::Geometry& geometry, int drift_ns, Stream& stream);

  /// Gathers some slices. The result is valid until the next is made.
  WindowHits window(const std::vector<SlicePlacement>& placements, Stream& stream);

 private:
  GivenHits given_{};
  Buffer<std::int64_t> times_, sorted_times_;
  Buffer<std::int32_t> sources_, sorted_sources_;
  Buffer<std::uint16_t> tubes_;
  Buffer<std::int32_t> lengths_;
  Buffer<std::int64_t> counts_;
  Buffer<std::byte> scratch_;
  Buffer<SliceOutline> outlines_;

  Buffer<SlicePlacement> placements_;
  Buffer<std::int32_t> window_sources_, window_times_;
  Buffer<std::uint16_t> window_tubes_;
  Buffer<float> window_isochrones_cm_, window_sigmas_cm_;
  Buffer<tracks::SpacePoint> window_points_;
};

}  // namespace wakeline::python
