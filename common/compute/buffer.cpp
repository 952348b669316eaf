#include "common/compute/buffer.hpp"

#include <unistd.h>

#include <new>

#include "common/compute/gpu.hpp"

namespace wakeline {

constexpr std::align_val_t cache_line{64};

void Deallocate::operator()(void* bytes) const noexcept {
  if (memory != Memory::host) return gpu::release(bytes, memory == Memory::pinned);
  ::operator delete(bytes, cache_line);
}

std::size_t spare_bytes(Backend backend) {
  return backend == Backend::cuda ? gpu::free_bytes() / 3 * 2 : ::sysconf(_SC_PHYS_PAGES) / 4 * ::sysconf(_SC_PAGESIZE);
}

std::unique_ptr<void, Deallocate> allocate(Memory memory, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  return {memory == Memory::host ? ::operator new(bytes, cache_line) : gpu::allocate(bytes, memory == Memory::pinned),
          Deallocate{memory}};
}

}  // namespace wakeline
