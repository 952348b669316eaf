#pragma once

#include <algorithm>

#include "common/compute/buffer.hpp"

namespace wakeline::imaging {

/// The memory through which values reach a back end. It must not be used again until the stream has passed them.
template <class T>
class Upload {
 public:
  std::span<T> stage(std::size_t count, Backend backend) {
    return {staged_.at_least(staging_memory(backend), count), count};
  }

  /// `values` must be staged, or else pinned.
  std::span<const T> send(std::span<const T> values, Stream& stream) {
    if (stream.backend() == Backend::cpu) return values;
    stream.copy(uploaded_.at_least(Memory::gpu, values.size()), values.data(), values.size_bytes());
    return {uploaded_.data(), values.size()};
  }

  const T* stage_and_send(std::span<const T> values, Stream& stream) {
    const std::span<T> staged = stage(values.size(), stream.backend());
    std::ranges::copy(values, staged.begin());
    return send(staged, stream).data();
  }

 private:
  Buffer<T> staged_;
  Buffer<T> uploaded_;
};

}  // namespace wakeline::imaging
