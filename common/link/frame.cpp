#include "common/link/frame.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <utility>

#include "common/compute/copy.hpp"
#include "common/compute/threads.hpp"
#include "common/link/shared_pool.hpp"

namespace wakeline {

std::size_t Frame::size() const {
  std::size_t total = 0;
  for (const Frame& run : runs()) total += run.bytes.size();
  return total;
}

Frame Frame::part(std::size_t first, std::size_t count) const {
  if (pieces.empty()) return {owner, bytes.subspan(first, count)};
  Frame cut;
  for (std::size_t start = 0; const Frame& piece : pieces) {
    const std::size_t from = std::max(first, start);
    const std::size_t to = std::min(first + count, start + piece.bytes.size());
    if (from < to) cut.pieces.push_back({piece.owner, piece.bytes.subspan(from - start, to - from)});
    start += piece.bytes.size();
  }
  return cut;
}

void Frame::copy_to(std::byte* to) const {
  for (const Frame& run : runs()) to = std::copy_n(run.bytes.data(), run.bytes.size(), to);
}

struct FramePool::FreeList {
  std::mutex mutex;
  std::multimap<std::size_t, Buffer<std::byte>> buffers;
};

FramePool::FramePool(Memory memory) : memory_(memory), free_list_(std::make_shared<FreeList>()) {}

Frame FramePool::take(std::size_t bytes) {
  // Eight sizes to an octave: frames of nearly one size share buffers, and little is wasted.
  const std::size_t step = std::max<std::size_t>(4096, std::bit_floor(bytes) / 8);
  const std::size_t capacity = (bytes / step + 1) * step;
  if (const auto pool = bytes >= SharedPool::min_bytes ? SharedPool::own() : nullptr) {
    if (auto frame = pool->take(bytes, capacity);
        frame && (memory_ != Memory::pinned || SharedPool::lock_for_gpu(frame->bytes)))
      return *frame;
  }
  auto buffer = std::make_unique<Buffer<std::byte>>();
  {
    const std::scoped_lock lock(free_list_->mutex);
    if (auto reused = free_list_->buffers.extract(capacity)) *buffer = std::move(reused.mapped());
  }
  if (buffer->size() == 0) *buffer = {memory_, capacity};

  const auto span = buffer->span().first(bytes);
  const auto give_back = [free_list = free_list_](Buffer<std::byte>* used) {
    const std::unique_ptr<Buffer<std::byte>> owned(used);
    const std::scoped_lock lock(free_list->mutex);
    free_list->buffers.emplace(owned->size(), std::move(*owned));
  };
  return {std::shared_ptr<void>(buffer.release(), give_back), span};
}

Frame FramePool::join(std::span<const Frame> frames) {
  // Pieces that are smaller on average cost more, as references and uploads of their own, than a copy does.
  constexpr std::size_t min_piece_bytes = 64 << 10;
  std::size_t bytes = 0;
  std::size_t runs = 0;
  for (const Frame& frame : frames) {
    bytes += frame.size();
    runs += frame.size() > 0 ? frame.runs().size() : 0;
  }
  const bool has_large_pieces = bytes >= runs * min_piece_bytes;
  Frame joined;
  Frame unshared;
  const auto copy_unshared = [&] {
    if (!unshared.pieces.empty()) joined.pieces.push_back(gather(std::exchange(unshared, {})));
  };
  bool shares_any = false;
  for (const Frame& frame : frames) {
    for (const Frame& run : frame.runs()) {
      if (run.bytes.empty()) continue;
      const bool is_shared = has_large_pieces && SharedPool::holds(run.bytes);
      if (is_shared) copy_unshared();
      (is_shared ? joined : unshared).pieces.push_back(run);
      shares_any = shares_any || is_shared;
    }
  }
  if (!shares_any) return gather(unshared);
  copy_unshared();
  return joined;
}

Frame FramePool::gather(const Frame& frame) {
  if (frame.pieces.empty()) return frame;
  constexpr std::size_t cached_bytes = 512 << 10;
  Frame whole = take(frame.size());
  if (whole.bytes.size() <= cached_bytes) {
    frame.copy_to(whole.bytes.data());
    return whole;
  }
  in_parts(whole.bytes.size(), [&](std::size_t first, std::size_t end) {
    const Frame part = frame.part(first, end - first);
    for (const Frame& run : part.runs())
      copy_past_cache(run.bytes, &whole.bytes[std::exchange(first, first + run.bytes.size())]);
  });
  return whole;
}

}  // namespace wakeline
