#include "services/image/mpi/patch_scheduler.hpp"

#include "common/base/strings.hpp"
#include "common/compute/threads.hpp"

namespace wakeline::image {
namespace {

/// With so many patches for each rank, the ranks' loads differ by a few per cent.
constexpr int patches_per_rank = 16;

/// Neighbours are joined up to this width, since a GPU needs large patches, and the files long rows.
constexpr int max_joined_columns = 4096;

/// An assignment of this size takes 300 MB, so it fits the smallest GPU and one MPI message.
constexpr std::size_t max_assigned_pixels = 1 << 25;

}  // namespace

PatchScheduler::PatchScheduler(Collection collection, const ImageSettings& settings, int ranks)
    : collection_(std::move(collection)),
      ground_(settings, collection_.reader_of(0).info),
      max_pixels_(settings.memory_mib > 0 ? std::min(max_assigned_pixels, (std::size_t{1} * settings.memory_mib << 20) /
                                                                              ground_.pixel_bytes())
                                          : max_assigned_pixels),
      sends_whole_blocks_(settings.imager().may_factorise()),
      assigned_(ranks),
      patch_counts_(ranks) {
  std::vector<PendingPatch> patches;
  for (const Patch& patch :
       cut_patches(ground_.layout().grid(), patches_per_rank * ranks, max_pixels_, settings.imager().patch_multiple()))
    patches.push_back({patch, std::vector<bool>(collection_.size())});
  std::vector<imaging::Footprint> footprints(patches.size());
  in_parallel(patches.size(), [&](std::size_t i) { footprints[i] = ground_.surface(patches[i].patch).footprint; });
  imaging::Illumination illumination;
  for (std::int64_t number = 0; number < collection_.size(); ++number) {
    const PulseReader& reader = collection_.reader_of(number);
    const imaging::RangeAxis axis(reader.signal, settings.upsample);
    const imaging::CompressedPulse pulse = axis.compressed(collection_.pulse(number));
    if (number == 0 || &reader != &collection_.reader_of(number - 1)) illumination = illumination_of(reader.info);
    for (std::size_t i = 0; i < patches.size(); ++i) {
      if (!footprints[i].is_seen_by(pulse, axis.segments, illumination)) continue;
      patches[i].pulses[number] = true;
      patches[i].load += static_cast<double>(patches[i].patch.pixels());
    }
  }
  for (const PendingPatch& pending : patches) {
    if (pending.load == 0) unseen_.push_back(pending.patch);
    fraction_needed_ +=
        pending.load / static_cast<double>(pending.patch.pixels() * collection_.size() * patches.size());
  }
  std::erase_if(patches, [](const PendingPatch& pending) { return pending.load == 0; });
  cut_assignments(patches, ranks);
}

void PatchScheduler::Assignment::add(const PendingPatch& pending) {
  const Patch& patch = pending.patch;
  const bool is_neighbour = !patches.empty() && patches.back().row == patch.row &&
                            patches.back().column + patches.back().columns == patch.column;
  if (is_neighbour && patches.back().columns + patch.columns <= max_joined_columns)
    patches.back().columns += patch.columns;
  else
    patches.push_back(patch);
  pulses.resize(pending.pulses.size());
  for (std::size_t number = 0; number < pulses.size(); ++number)
    pulses[number] = pulses[number] || pending.pulses[number];
  ++count;
}

/// Cuts the patches into runs of equal load: one for each rank, or as many more as memory needs.
void PatchScheduler::cut_assignments(const std::vector<PendingPatch>& patches, int ranks) {
  double total_load = 0;
  std::size_t total_pixels = 0;
  for (const PendingPatch& pending : patches) total_load += pending.load, total_pixels += pending.patch.pixels();
  const std::size_t runs = (total_pixels / (ranks * max_pixels_ + 1) + 1) * ranks;
  double load = 0;
  double last_run = -1;
  std::size_t pixels = 0;
  for (const PendingPatch& pending : patches) {
    const double run = std::floor((load + pending.load / 2) / total_load * static_cast<double>(runs));
    load += pending.load;
    pixels += pending.patch.pixels();
    if (std::exchange(last_run, run) != run || pixels > max_pixels_) {
      pending_.emplace_back();
      pixels = pending.patch.pixels();
    }
    pending_.back().add(pending);
  }
}

PulseBlock PatchScheduler::block_at(std::int64_t first) {
  if (cache_.contains(first)) return cache_[first];
  // The block goes through a bunch, so that it is rounded exactly as in a run without MPI.
  PulseBlock block = PulseBlock::of(collection_.read(first, collection_.block_end(first), frames_).bunch(frames_));
  cache_bytes_ += block.samples.bytes.size();
  if (cache_bytes_ < spare_bytes(Backend::cpu)) cache_[first] = block;
  return block;
}

PatchTask PatchScheduler::next(int rank) {
  const std::scoped_lock lock(scheduling_);
  for (Assignment& own = assigned_[rank];; pending_.pop_front()) {
    while (own.next < std::ssize(own.pulses)) {
      const std::int64_t first = std::exchange(own.next, collection_.block_end(own.next));
      if (std::count(own.pulses.begin() + first, own.pulses.begin() + own.next, true) > 0)
        return {own.patches, block_at(first).only(
                                 [&](std::size_t i) { return sends_whole_blocks_ || own.pulses[first + i]; }, frames_)};
    }
    if (pending_.empty()) return {};
    own = std::move(pending_.front());
    patch_counts_[rank] += own.count;
  }
}

PatchResult PatchScheduler::blank(const Patch& patch) const {
  PatchResult result{patch, FramePool().take(patch.pixels() * sizeof(Complex))};
  std::ranges::fill(result.pixels.bytes, std::byte{});
  ground_.holes().mark(patch, result.pixels.bytes);
  return result;
}

std::string PatchScheduler::summary() const {
  const auto [min_patches, max_patches] = std::ranges::minmax(patch_counts_);
  return fmt::format("{} took {} to {} patches each; a patch needed {:.0f}% of the pulses",
                     counted(std::ssize(patch_counts_), "rank"), min_patches, max_patches, 100 * fraction_needed_);
}

}  // namespace wakeline::image
