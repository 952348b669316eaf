#include "common/compute/copy.hpp"

#include <algorithm>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wakeline {

void copy_past_cache(std::span<const std::byte> from, std::byte* to) {
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  constexpr std::size_t ahead = 4096;
  const std::size_t head = std::min(from.size(), -reinterpret_cast<std::uintptr_t>(to) % line);
  to = std::copy_n(from.data(), head, to);
  for (from = from.subspan(head); from.size() > ahead; from = from.subspan(line), to += line) {
    __builtin_prefetch(&from[ahead], 0, 2);
    for (std::size_t i = 0; i < line; i += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + i), _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[i])));
  }
  _mm_sfence();
#endif
  std::copy_n(from.data(), from.size(), to);
}

}  // namespace wakeline
