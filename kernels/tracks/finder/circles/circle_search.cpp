#include "kernels/tracks/finder/circles/circle_search.hpp"

#include <numeric>

#include "common/compute/each.hpp"

namespace wakeline::tracks {
namespace {

/// Lists the slices of round 0, then those of round 1, each by falling size. Returns the number in round 0.
int queue_slices(std::span<const Slice> slices, std::int32_t* queue) {
  constexpr int sizes = 128;
  const auto bin = [](const Slice& slice) { return slice.round * sizes + std::max(0, sizes - 1 - slice.hits / 8); };
  std::array<int, std::size_t{2} * sizes> positions{};
  for (const Slice& slice : slices) ++positions[bin(slice)];
  std::exclusive_scan(positions.begin(), positions.end(), positions.begin(), 0);
  for (int i = 0; i < std::ssize(slices); ++i) queue[positions[bin(slices[i])]++] = i;
  return positions[sizes - 1];
}

}  // namespace

CircleSearch::CircleSearch(Backend backend, const Geometry& geometry)
    : rows_(upload(backend, geometry.rows)), acceptance_(upload(backend, geometry.acceptance)) {}

SlotList CircleSearch::run(const FinderView& shared, std::span<const Slice> slices, int arc_slots, Stream& stream) {
  const Memory working = working_memory(stream.backend());
  const auto count = static_cast<std::size_t>(shared.hit_count);
  const CircleView view{shared,
                        rows_.data(),
                        acceptance_.data(),
                        owners_.at_least(working, count),
                        tried_.at_least(working, count),
                        virtual_hits_.at_least(working, count),
                        arcs_.at_least(working, arc_slots),
                        arc_hits_.at_least(working, 2 * count),
                        arc_counts_.at_least(working, slices.size())};
  // The teams read the queue where it lies. A copy behind the earlier kernels would hold up other streams' uploads.
  std::int32_t* const queue = queue_.at_least(staging_memory(stream.backend()), slices.size());
  const int early = queue_slices(slices, queue);
  // The accepted slots have a counter, and so has each step of the search.
  constexpr int max_counters = 6;
  std::int32_t* counter = counters_.at_least(working, max_counters);
  stream.zero(counter, max_counters * sizeof(std::int32_t));
  const auto search = [&](Stage stage, int first, int end) {
    stream.run(SearchStep{view, stage, queue + first, end - first, counter++});
  };
  const auto search_by_rounds = [&](Stage stage) {
    search(stage, 0, early);
    search(stage, early, view.slice_count);
  };
  stream.run(Each<PrepareHitStep>{{view}, view.hit_count});
  search_by_rounds(Stage::arcs);
  if (view.settings.method == Method::triplet) {
    // This stage takes no new hits, so the two rounds do not compete.
    if (view.settings.use_isochrones) search(Stage::isochrones, 0, view.slice_count);
    search_by_rounds(Stage::dips);
  }

  const SlotList accepted{accepted_slots_.at_least(working, view.slot_count), counter};
  list_accepted(view, accepted, stream);
  return accepted;
}

}  // namespace wakeline::tracks
