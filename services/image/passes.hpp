#pragma once

#include "services/image/ground/ground.hpp"

namespace wakeline::image {

/// One device's part of the patches, in groups that each take one pass over the pulses.
struct Passes {
  std::vector<std::vector<Patch>> patches{1};
  bool overlap = false;  ///< Each pass is written while the next is formed, and memory holds both.
};

/// Returns the pixels for a pass that is long beside the time to compress its pulses again.
std::size_t overlapped_pass_pixels(const ImageSettings& settings, const imaging::Signal& signal);

/// With `overlapped_pixels` above 0, a larger image is formed in overlapping passes of about that size.
Passes plan_passes(const ImageSettings& settings, const Ground& ground, std::size_t memory_bytes,
                   std::size_t overlapped_pixels);

}  // namespace wakeline::image
