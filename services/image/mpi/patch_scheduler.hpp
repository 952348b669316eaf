#pragma once

#include <deque>
#include <mutex>

#include "services/image/ground/ground.hpp"
#include "services/image/input/collection.hpp"

namespace wakeline::image {

/// A task asks a rank to add some pulses to some patches. A task with no pulses says that the work is over.
struct PatchTask {
  std::vector<Patch> patches;
  PulseBlock block;

  void keep(Archive& archive) { archive(patches, block); }
};

/// A finished patch.
struct PatchResult {
  Patch patch{};
  Frame pixels;

  void keep(Archive& archive) { archive(patch, pixels); }
};

/// Gives each rank that asks its share of the patches, and then the pulses that see them, block by block. Any
/// thread may call it.
class PatchScheduler {
 public:
  PatchScheduler(Collection collection, const ImageSettings& settings, int ranks);

  const Ground& ground() const { return ground_; }
  const Collection& collection() const { return collection_; }

  PatchTask next(int rank);

  /// No pulse sees these patches, so no rank gets them.
  const std::vector<Patch>& unseen() const { return unseen_; }

  /// Returns the result of such a patch.
  PatchResult blank(const Patch& patch) const;

  /// Says how the work was shared.
  std::string summary() const;

 private:
  struct PendingPatch {
    Patch patch;
    std::vector<bool> pulses;  ///< Each flag says whether that pulse sees the patch.
    double load = 0;
  };

  /// A rank compresses each pulse once for all the patches of its assignment.
  struct Assignment {
    std::vector<Patch> patches;
    std::vector<bool> pulses;
    std::int64_t next = 0;
    int count = 0;  ///< The number of patches, before neighbours were joined.

    void add(const PendingPatch& pending);
  };

  void cut_assignments(const std::vector<PendingPatch>& patches, int ranks);
  PulseBlock block_at(std::int64_t first);

  std::mutex scheduling_;
  Collection collection_;
  Ground ground_;
  std::size_t max_pixels_;
  bool sends_whole_blocks_;  ///< Which pulses a rank merges with each other must not depend on its patches.
  std::deque<Assignment> pending_;
  std::vector<Patch> unseen_;
  std::vector<Assignment> assigned_;
  std::vector<int> patch_counts_;
  FramePool frames_;
  /// Blocks are cached while memory lasts, since every assignment asks for them again.
  std::map<std::int64_t, PulseBlock> cache_;
  std::size_t cache_bytes_ = 0;
  double fraction_needed_ = 0;  ///< A patch is seen by this fraction of the pulses, on average.
};

}  // namespace wakeline::image
