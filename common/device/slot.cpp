#include "common/device/slot.hpp"

#include <algorithm>

namespace wakeline {

Slot::Slot(Backend backend) : stream_(backend), frames_(staging_memory(backend)) {}

std::byte* Slot::reserve(Use use, std::size_t bytes) {
  if (used_[use] == buffers_[use].size()) buffers_[use].emplace_back();
  Buffer<std::byte>& buffer = buffers_[use][used_[use]++];
  if (buffer.size() < bytes) {
    buffer = {};
    buffer = {use == working ? working_memory(stream_.backend()) : staging_memory(stream_.backend()), bytes};
  }
  return buffer.data();
}

std::byte* Slot::upload(std::span<const std::byte> bytes) {
  std::byte* const staged = reserve(staging, bytes.size());
  std::ranges::copy(bytes, staged);
  if (stream_.backend() == Backend::cpu) return staged;
  std::byte* const uploaded = reserve(working, bytes.size());
  stream_.copy(uploaded, staged, bytes.size());
  return uploaded;
}

}  // namespace wakeline
