#pragma once

#include <cstddef>
#include <span>

namespace wakeline {

/// Copies many bytes that this core does not read again. It writes past the cache, and so need not fetch what it
/// overwrites. `memcpy` does that only for more bytes than the last cache holds.
void copy_past_cache(std::span<const std::byte> from, std::byte* to);

}  // namespace wakeline
