#pragma once

#include <functional>
#include <vector>

#include "clients/python-kernels/native/tracks/slice_steps.hpp"
#include "kernels/tracks/finder/finder.hpp"

namespace wakeline::python {

/// Some slices, as a Finder takes them.
struct SliceWindow {
  std::vector<tracks::Slice> slices;
  std::vector<tracks::SliceReach> reaches;
  std::vector<SlicePlacement> placements;
  std::vector<std::int32_t> first_times;
  /// So many slices at either end belong to the windows beside this one, and are searched to agree with those.
  int slices_before = 0;
  int slices_after = 0;

  std::size_t hits() const { return placements.back().start + placements.back().hits; }
};

/// Gives slices their rounds, leaves out floods, and groups the others into windows whose times fit 32 bits.
class HitSlices {
 public:
  HitSlices(std::span<const SliceOutline> outlines, int reach,
            const std::function<bool(const SliceOutline&)>& is_flood);

  /// The number of hits that are left out, because too many tubes fired at once.
  std::int64_t flooded_hits() const { return flooded_hits_; }

  bool at_end() const { return next_ == slices_.size(); }
  SliceWindow next_window(tracks::Method method);

 private:
  struct PlacedSlice : SliceOutline {
    std::int32_t round;
    std::int64_t shift;  ///< Taking it from the times shortens all pauses before the slice.
    bool ends_at_pause;

    std::int64_t shifted_first_time() const { return first_time - shift; }
  };

  void add(const SliceOutline& outline, int round);
  void leave_out(const SliceOutline& flood);

  std::int64_t reach_;
  std::vector<PlacedSlice> slices_;
  std::int64_t flooded_hits_ = 0;
  std::int32_t flood_end_ = 0;  ///< The index of the hit after the latest flood.
  std::size_t next_ = 0;
};

}  // namespace wakeline::python
