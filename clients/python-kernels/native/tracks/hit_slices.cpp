#include "clients/python-kernels/native/tracks/hit_slices.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "kernels/tracks/detector/flood.hpp"

namespace wakeline::python {

HitSlices::HitSlices(std::vector<GivenHit> hits, const tracks::Geometry& geometry, const tracks::DriftTable* drift)
    : hits_(std::move(hits)), reach_(drift == nullptr ? 0 : tracks::reach_ns(*drift)) {
  if (!std::ranges::is_sorted(hits_, {}, &GivenHit::time)) std::ranges::stable_sort(hits_, {}, &GivenHit::time);
  tracks::Slicer slicer(reach_);
  for (std::span<const GivenHit> rest = hits_; !rest.empty();) {
    const auto count = static_cast<int>(std::min<std::size_t>(rest.size(), tracks::max_slice_hits + 1));
    const auto time_of = [&](std::int64_t i) { return rest[i].time; };
    const tracks::Slice slice = slicer.next(count, time_of, hits_.back().time + reach_ + 1).value();
    const std::span own = rest.first(slice.hits);
    const auto tube_of = [&](int i) { return own[i].tube; };
    const bool is_flood =
        slice.round == tracks::flooded ||
        tracks::is_flood(slice.hits, tube_of, time_of, geometry, drift == nullptr ? 0 : drift->longest_ns());
    rest = rest.subspan(slice.hits);
    if (!is_flood) {
      add(slice, own, slicer.at_pause());
      continue;
    }
    flooded_hits_ += slice.hits;
    if (!slices_.empty()) slices_.back().ends_at_pause = true;
  }
}

void HitSlices::add(const tracks::Slice& slice, std::span<const GivenHit> hits, bool ends_at_pause) {
  std::int64_t shift = hits[0].time;
  if (!slices_.empty()) {
    const std::int64_t pause = hits[0].time - slices_.back().hits.back().time;
    shift = slices_.back().shift + std::max<std::int64_t>(0, pause - (2 * reach_ + 1));
  }
  slices_.push_back({slice, hits, shift, ends_at_pause});
}

SliceWindow HitSlices::next_window(tracks::Method method) {
  // A window of this size fills a GPU, and one of this span leaves room for the slices beside it.
  constexpr std::ptrdiff_t full_hits = 1 << 20;
  constexpr std::int64_t full_span = 1 << 29;
  const std::size_t context = tracks::context_slices(method);
  const std::size_t first = next_;
  const auto is_whole = [&] {
    const bool is_full = slices_[next_].hits.data() - slices_[first].hits.data() >= full_hits ||
                         slices_[next_].first_time() - slices_[first].first_time() > full_span;
    return is_full && (slices_[next_ - 1].ends_at_pause || next_ - first >= 2 * context);
  };
  do ++next_;
  while (!at_end() && !is_whole());

  SliceWindow window;
  if (first > 0 && !slices_[first - 1].ends_at_pause) window.slices_before = static_cast<int>(context);
  if (!slices_[next_ - 1].ends_at_pause)
    window.slices_after = static_cast<int>(std::min(context, slices_.size() - next_));
  const std::span all(slices_.data() + first - window.slices_before, slices_.data() + next_ + window.slices_after);
  const std::int64_t start = all[0].first_time();
  if (all.back().hits.back().time - all.back().shift - start > std::numeric_limits<std::int32_t>::max())
    throw std::invalid_argument("the hits go on for seconds in a few slices; check the drift table's unit");
  for (const PlacedSlice& placed : all) {
    window.slices.push_back(placed.slice);
    window.starts.push_back(static_cast<std::int32_t>(window.hits.size()));
    window.shifts.push_back(placed.shift + start);
    for (const GivenHit& hit : placed.hits) {
      window.hits.push_back(&hit);
      window.times.push_back(static_cast<std::int32_t>(hit.time - window.shifts.back()));
    }
  }
  return window;
}

}  // namespace wakeline::python
