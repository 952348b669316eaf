#include "clients/python-kernels/native/tracks/hit_slices.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <stdexcept>

namespace wakeline::python {

HitSlices::HitSlices(std::span<const SliceOutline> outlines, int reach,
                     const std::function<bool(const SliceOutline&)>& is_flood)
    : reach_(reach) {
  int round = 0;
  for (const SliceOutline& outline : outlines) {
    outline.is_too_thick || is_flood(outline) ? leave_out(outline) : add(outline, round);
    round = outline.is_too_thick || outline.reach.after == 0 ? 0 : 1 - round;
  }
}

void HitSlices::add(const SliceOutline& outline, int round) {
  std::int64_t shift = outline.first_time;
  if (!slices_.empty()) {
    const std::int64_t pause = outline.first_time - slices_.back().last_time;
    shift = slices_.back().shift + std::max<std::int64_t>(0, pause - (2 * reach_ + 1));
  }
  slices_.push_back({outline, round, shift, outline.reach.after == 0});
  slices_.back().reach.before = std::min(outline.reach.before, outline.first - flood_end_);
}

/// No slice reaches into a flood, or across it.
void HitSlices::leave_out(const SliceOutline& flood) {
  flooded_hits_ += flood.hits;
  flood_end_ = flood.first + flood.hits;
  if (!slices_.empty()) slices_.back().ends_at_pause = true;
  for (PlacedSlice& placed : std::views::reverse(slices_)) {
    const int hits_to_flood = flood.first - placed.first - placed.hits;
    if (placed.reach.after <= hits_to_flood) return;
    placed.reach.after = hits_to_flood;
  }
}

SliceWindow HitSlices::next_window(tracks::Method method) {
  // A window of this size fills a GPU, and one of this span leaves room for the slices beside it.
  constexpr std::ptrdiff_t full_hits = 1 << 20;
  constexpr std::int64_t full_span = 1 << 29;
  const std::size_t context = tracks::context_slices(method);
  const std::size_t first = next_;
  const auto is_whole = [&] {
    const bool is_full = slices_[next_].first - slices_[first].first >= full_hits ||
                         slices_[next_].shifted_first_time() - slices_[first].shifted_first_time() > full_span;
    return is_full && (slices_[next_ - 1].ends_at_pause || next_ - first >= 2 * context);
  };
  do ++next_;
  while (!at_end() && !is_whole());

  SliceWindow window;
  if (first > 0 && !slices_[first - 1].ends_at_pause) window.slices_before = static_cast<int>(context);
  if (!slices_[next_ - 1].ends_at_pause)
    window.slices_after = static_cast<int>(std::min(context, slices_.size() - next_));
  const std::span all(slices_.data() + first - window.slices_before, slices_.data() + next_ + window.slices_after);
  const std::int64_t start = all[0].shifted_first_time();
  if (all.back().last_time - all.back().shift - start > std::numeric_limits<std::int32_t>::max())
    throw std::invalid_argument("the hits go on for seconds in a few slices; check the drift table's unit");
  for (std::int32_t hits = 0; const PlacedSlice& placed : all) {
    window.slices.push_back({placed.hits, placed.round});
    window.reaches.push_back(placed.reach);
    window.placements.push_back({placed.first, hits, placed.hits, placed.shift + start});
    window.first_times.push_back(static_cast<std::int32_t>(placed.shifted_first_time() - start));
    hits += placed.hits;
  }
  return window;
}

}  // namespace wakeline::python
