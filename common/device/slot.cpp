#include "common/device/slot.hpp"

namespace wakeline {

Slot::Slot(Backend backend) : stream_(backend), frames_(staging_memory(backend)) {}

std::byte* Slot::reserve(Use use, std::size_t bytes) {
  if (used_[use] == buffers_[use].size()) buffers_[use].emplace_back();
  return buffers_[use][used_[use]++].at_least(
      use == working ? working_memory(stream_.backend()) : staging_memory(stream_.backend()), bytes);
}

}  // namespace wakeline
