#pragma once

#include <cstdint>

namespace wakeline::tracks {

/// How many hits before a slice are in reach of its first, and how many after it are in reach of its last. Neither is
/// over `max_slice_hits`.
struct SliceReach {
  std::int32_t before;
  std::int32_t after;
};

}  // namespace wakeline::tracks
