#pragma once

#include <exception>
#include <functional>
#include <variant>
#include <vector>

#include "common/compute/batch/step_launch.hpp"

namespace wakeline::gpu {

/// Work that cannot be merged, such as a long copy or a call of cuFFT. It queues itself on the stream that it is given.
using LoneCall = std::function<void(CUstream_st*)>;
using Operation = std::variant<StepLaunch, LoneCall>;

/// Queues several lists of operations on one stream, each in its own order. Steps of one kernel that are due together
/// go to `launch` as one batch.
void merge_operations(std::vector<std::span<const Operation>> lists, CUstream_st* stream,
                      const std::function<void(std::span<const StepLaunch* const>, CUstream_st*)>& launch);

/// Holds back what a thread queues on one stream until it waits for that stream, so that the work can be launched
/// together with that of other threads. The code that queues the work need not know, if it uses a
/// Stream, an Fft, a launch or `queue_call`. A download into pageable memory is complete only after the wait.
class HeldWork {
 public:
  /// Runs the operations, and returns when they are done.
  using Runner = std::function<void(std::span<const Operation>)>;

  /// Short copies of pageable memory pass through pinned memory. This is enough for those between two waits.
  static constexpr std::size_t usual_pinned_bytes = 256 << 10;

  /// `pinned` must outlive it.
  HeldWork(Runner runner, std::span<std::byte> pinned) : runner_(std::move(runner)), pinned_(pinned) {}

  /// Calls `work` with the stream held, and waits for all that it has queued. A CPU's stream is null, and holds nothing
  /// back.
  void hold(CUstream_st* stream, const std::function<void()>& work);

  /// Returns what holds this stream on the calling thread, or null.
  static HeldWork* of(CUstream_st* stream);

  /// Runs what the calling thread has held back. Whoever frees the memory or a plan of that work calls this first.
  /// The next `run` throws what has failed.
  static void run_pending() noexcept;

  void add(Operation operation) { operations_.push_back(std::move(operation)); }
  void run();

  /// Lends pinned memory until the held work is done. It is empty if so much is not left.
  std::span<std::byte> borrow_pinned(std::size_t bytes);

  /// Copies bytes on the host once the held work is done.
  void copy_afterwards(std::span<const std::byte> from, void* to) { returns_.emplace_back(from, to); }

 private:
  void clear();

  Runner runner_;
  std::span<std::byte> pinned_;
  CUstream_st* stream_ = nullptr;
  std::vector<Operation> operations_;
  std::size_t lent_bytes_ = 0;
  std::vector<std::pair<std::span<const std::byte>, void*>> returns_;
  std::exception_ptr failure_;
};

/// Makes a call that queues work of its own on the stream, or holds it back.
template <class Call>
void queue_call(CUstream_st* stream, const Call& call) {
  HeldWork* const held = HeldWork::of(stream);
  held != nullptr ? held->add(call) : call(stream);
}

/// These hold back a fill, or a copy to or from the GPU's memory. A short one becomes a step, so that those of a batch
/// take one launch. That also keeps it out of the copy engines' queues, in which it would hold up other streams' copies
/// until its own stream's kernels are done.
void hold_copy(HeldWork& held, void* to, const void* from, std::size_t bytes);
void hold_zero(HeldWork& held, void* memory, std::size_t bytes);

}  // namespace wakeline::gpu
