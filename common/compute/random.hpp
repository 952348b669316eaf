#pragma once

#include <cstdint>
#include <span>

#include "common/compute/complex.hpp"

namespace wakeline {

/// Fills host memory with elements `first`, `first + 1`, … of an endless sequence of complex Gaussian noise of power 1.
/// Each element is Philox of (seed, sequence, index) alone, so any stretch can be made again at any time.
void fill_gaussian(std::span<Complex> values, std::uint64_t seed, std::uint32_t sequence, std::int64_t first = 0);

}  // namespace wakeline
