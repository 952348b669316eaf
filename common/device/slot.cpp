#include "common/device/slot.hpp"

#include "common/link/shared_pool.hpp"

namespace wakeline {

Slot::Slot(Backend backend) : stream_(backend), frames_(staging_memory(backend)) {}

bool Slot::is_ready(std::span<const std::byte> bytes) const {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % 64 != 0) return false;
  return stream_.backend() == Backend::cuda ? SharedPool::lock_for_gpu(bytes) : SharedPool::holds(bytes);
}

std::byte* Slot::reserve(Use use, std::size_t bytes) {
  if (used_[use] == buffers_[use].size()) buffers_[use].emplace_back();
  return buffers_[use][used_[use]++].at_least(
      use == working ? working_memory(stream_.backend()) : staging_memory(stream_.backend()), bytes);
}

}  // namespace wakeline
