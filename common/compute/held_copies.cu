#include <cstdint>
#include <cstring>
#include <utility>

#include "common/compute/batch/held_work.hpp"
#include "common/compute/launch.cuh"

namespace wakeline::gpu {
namespace {

/// A kernel copies up to so many bytes. More are worth a call of the copy engine, which leaves the cores free.
constexpr std::size_t max_short_bytes = 64 << 10;

using Word = std::uint32_t;

struct CopyWord {
  Word* to;
  const Word* from;  ///< A null pointer gives zeros.

  __device__ void operator()(int index) const { to[index] = from != nullptr ? from[index] : 0; }
};

cudaPointerAttributes attributes_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory));
  return attributes;
}

/// Returns false if the bytes are too many for a kernel, or are not whole words.
bool hold_short(HeldWork& held, void* to, const void* from, std::size_t bytes) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes;
  if (bytes > max_short_bytes || bits % sizeof(Word) != 0) return false;
  held.add(launch_of(Each<CopyWord>{{static_cast<Word*>(to), static_cast<const Word*>(from)},
                                    static_cast<int>(bytes / sizeof(Word))}));
  return true;
}

void hold_for_engine(HeldWork& held, void* to, const void* from, std::size_t bytes) {
  held.add([=](CUstream_st* stream) { copy(to, from, bytes, stream); });
}

/// CUDA has finished with pageable memory when a copy returns, and callers rely on that for their uploads.
void hold_pageable(HeldWork& held, void* to, const void* from, std::size_t bytes, bool is_upload) {
  const std::span<std::byte> pinned = held.borrow_pinned(bytes);
  if (pinned.empty()) {
    hold_for_engine(held, to, from, bytes);
    return held.run();
  }
  if (is_upload) {
    from = std::memcpy(pinned.data(), from, bytes);
  } else {
    held.copy_afterwards(pinned, std::exchange(to, pinned.data()));
  }
  if (!hold_short(held, to, from, bytes)) hold_for_engine(held, to, from, bytes);
}

}  // namespace

void hold_copy(HeldWork& held, void* to, const void* from, std::size_t bytes) {
  const cudaPointerAttributes source = attributes_of(from);
  // The pieces of an array all take the engine, so that none of them waits behind a kernel.
  if (source.type == cudaMemoryTypeHost) return hold_for_engine(held, to, from, bytes);
  if (source.type == cudaMemoryTypeUnregistered) return hold_pageable(held, to, from, bytes, true);
  const cudaPointerAttributes target = attributes_of(to);
  if (target.type == cudaMemoryTypeUnregistered) return hold_pageable(held, to, from, bytes, false);
  if (target.devicePointer == nullptr || !hold_short(held, target.devicePointer, from, bytes))
    hold_for_engine(held, to, from, bytes);
}

void hold_zero(HeldWork& held, void* memory, std::size_t bytes) {
  if (!hold_short(held, memory, nullptr, bytes)) held.add([=](CUstream_st* stream) { zero(memory, bytes, stream); });
}

}  // namespace wakeline::gpu
