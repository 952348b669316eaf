#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/compute/batch/held_work.hpp"

namespace wakeline {

/// Launches the held work of many lanes together, so that they are a batch dimension of each kernel.
///
/// A batch is all the lanes that are waiting when one of its streams comes free, so none waits for a batch to fill. A
/// member's arithmetic is that of a launch of its own, so its result does not depend on the others.
class Batcher {
 public:
  /// Launches a batch's lists on one of the streams, and returns when they are done.
  using Launcher = std::function<void(std::vector<std::span<const gpu::Operation>>, int stream_index)>;

  /// Each stream has one batch at a time.
  explicit Batcher(int stream_count);
  Batcher(int stream_count, Launcher launcher);

  /// Leaves so many streams unused, which makes the batches larger. At least one must remain.
  void set_unused_streams(int count);

  /// Returns when the operations are done. Throws what their batch has thrown.
  void run(std::span<const gpu::Operation> operations);

 private:
  struct Member {
    std::span<const gpu::Operation> operations;
    std::condition_variable woken;
    bool is_done = false;
    std::exception_ptr failure;
  };

  void lead(std::unique_lock<std::mutex>& lock);

  Launcher launcher_;
  std::mutex mutex_;
  std::vector<int> free_streams_;
  int unused_streams_ = 0;
  std::deque<Member*> waiting_;
};

}  // namespace wakeline
