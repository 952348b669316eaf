#include "clients/python-kernels/native/tracks/sorted_hits.hpp"

#include <algorithm>

#include "common/compute/each.hpp"
#include "common/compute/running_sum.hpp"
#include "kernels/tracks/detector/flood.hpp"

namespace wakeline::python {

void run_on_cpu(const SortStep& step) {
  std::vector<std::pair<std::int64_t, std::int32_t>> pairs(step.times.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {step.times[i], step.sources[i]};
  if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
  for (std::size_t i = 0; i < pairs.size(); ++i) std::tie(step.sorted_times[i], step.sorted_sources[i]) = pairs[i];
}

std::optional<SortedHits::Cuts> SortedHits::cut(const GivenHits& given, std::span<const TubeEntry> table, int reach,
                                                Stream& stream) {
  given_ = given;
  const int count = given.sources();
  if (count == 0) return Cuts{};
  const Memory memory = working_memory(stream.backend());
  const auto size = static_cast<std::size_t>(count);
  // Each source has a mark. After those come the numbers of slices, of sources left out, and of invalid ones.
  std::int64_t* const marks = counts_.at_least(memory, size + 3);
  const std::span totals(marks + size, 3);
  const KeyStep keys{given,
                     table.data(),
                     static_cast<int>(table.size()),
                     times_.at_least(memory, size),
                     sources_.at_least(memory, size),
                     tubes_.at_least(memory, size),
                     &totals[1],
                     &totals[2]};
  const SortStep sort{{keys.times, size},
                      keys.sources,
                      sorted_times_.at_least(memory, size),
                      sorted_sources_.at_least(memory, size),
                      &scratch_};
  const CutStep cuts{{sort.sorted_times, count, keys.left_out_count, reach},
                     stream.backend() == Backend::cuda,
                     lengths_.at_least(memory, size),
                     marks};
  stream.zero(marks, size * sizeof(std::int64_t) + totals.size_bytes());
  stream.run(Each<KeyStep>{keys, count});
  stream.run(sort);
  if (cuts.has_lengths) stream.run(Each<LengthStep>{{cuts.sorted, cuts.lengths}, count});
  stream.run(Each<CutStep>{cuts, count});
  stream.run(RunningSum{{marks, size + 1}, &scratch_});

  const std::vector found = download(totals, stream);
  if (found[2] > 0) return std::nullopt;
  const std::span outlines(outlines_.at_least(memory, found[0]), found[0]);
  stream.run(Each<OutlineStep>{{cuts.sorted, cuts.lengths, marks, outlines.data()}, count});
  return Cuts{download(outlines, stream), found[1]};
}

bool SortedHits::is_flood(const SliceOutline& slice, const tracks::Geometry& geometry, int drift_ns, Stream& stream) {
  // If the hits would be no flood in a tube each and all at once, they are none.
  if (!tracks::is_flood(slice.hits, std::identity(), [](int) { return 0; }, geometry, 0)) return false;
  const WindowHits hits = window({{slice.first, 0, slice.hits, slice.first_time}}, stream);
  const std::vector tubes = download(std::span(hits.tubes, slice.hits), stream);
  const std::vector times = download(std::span(hits.times, slice.hits), stream);
  return tracks::is_flood(
      slice.hits, [&](int hit) { return tubes[hit]; }, [&](int hit) { return times[hit]; }, geometry, drift_ns);
}

WindowHits SortedHits::window(const std::vector<SlicePlacement>& placements, Stream& stream) {
  const auto array = [&](auto& buffer, bool is_needed = true) {
    const std::size_t size = placements.back().start + placements.back().hits;
    return is_needed ? buffer.at_least(working_memory(stream.backend()), size) : nullptr;
  };
  const WindowHits hits{array(window_sources_),
                        array(window_times_),
                        array(window_tubes_),
                        array(window_isochrones_cm_, given_.by_event),
                        array(window_sigmas_cm_, given_.sigmas_cm.rows > 0),
                        array(window_points_, given_.points_cm.rows > 0)};
  stream.run(Teams<WindowStep>{{given_, sorted_times_.data(), sorted_sources_.data(), tubes_.data(),
                                refill(placements_, placements, stream), hits},
                               static_cast<int>(placements.size())});
  return hits;
}

}  // namespace wakeline::python
