#pragma once

#include <algorithm>

#include "common/compute/buffer.hpp"

namespace wakeline::imaging {

/// The memory in which a small table reaches a back end.
template <class T>
class Upload {
 public:
  /// Queues the copy, and does not wait for the stream. The values may change as soon as it returns.
  const T* send(std::span<const T> values, Stream& stream) {
    // CUDA puts a copy of up to 64 KiB into its queue, and may wait for the stream before a larger one.
    constexpr std::size_t max_values = (64 << 10) / sizeof(T);
    T* const sent = sent_.at_least(working_memory(stream.backend()), values.size());
    for (std::size_t first = 0; first < values.size(); first += max_values)
      stream.copy(sent + first, &values[first], std::min(max_values, values.size() - first) * sizeof(T));
    return sent;
  }

 private:
  Buffer<T> sent_;
};

}  // namespace wakeline::imaging
