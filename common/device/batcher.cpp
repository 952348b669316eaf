#include "common/device/batcher.hpp"

#include <numeric>
#include <utility>

#include "common/device/lane_thread.hpp"

namespace wakeline {
namespace {

Batcher::Launcher launcher_on_gpu(int count) {
  const auto streams = std::make_shared<std::deque<Stream>>();
  while (std::ssize(*streams) < count) streams->emplace_back(Backend::cuda);
  return [streams](std::vector<std::span<const gpu::Operation>> lists, int index) {
    Stream& stream = (*streams)[index];
    try {
      gpu::merge_operations(std::move(lists), stream.cuda(), gpu::launch_together);
    } catch (...) {
      // The members may free their memory as soon as they hear of the failure.
      stream.wait();
      throw;
    }
    sleep_until_done(stream);
  };
}

}  // namespace

Batcher::Batcher(int stream_count) : Batcher(stream_count, launcher_on_gpu(stream_count)) {}

Batcher::Batcher(int stream_count, Launcher launcher) : launcher_(std::move(launcher)), free_streams_(stream_count) {
  std::iota(free_streams_.begin(), free_streams_.end(), 0);
}

void Batcher::set_unused_streams(int count) {
  const std::scoped_lock lock(mutex_);
  unused_streams_ = count;
}

void Batcher::run(std::span<const gpu::Operation> operations) {
  Member own{.operations = operations};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&own);
  own.woken.wait(lock, [&] {
    return own.is_done || (std::ssize(free_streams_) > unused_streams_ && !waiting_.empty() && waiting_[0] == &own);
  });
  if (!own.is_done) lead(lock);
  if (own.failure) std::rethrow_exception(own.failure);
}

/// The member that has waited longest launches the batch on its own thread.
void Batcher::lead(std::unique_lock<std::mutex>& lock) {
  const int stream = free_streams_.back();
  free_streams_.pop_back();
  const std::deque<Member*> members = std::exchange(waiting_, {});
  lock.unlock();

  std::exception_ptr failure;
  try {
    std::vector<std::span<const gpu::Operation>> lists;
    for (const Member* member : members) lists.push_back(member->operations);
    launcher_(std::move(lists), stream);
  } catch (...) {
    failure = std::current_exception();
  }

  lock.lock();
  free_streams_.push_back(stream);
  if (!waiting_.empty()) waiting_[0]->woken.notify_one();
  for (Member* member : members) {
    member->is_done = true;
    member->failure = failure;
    member->woken.notify_one();
  }
}

}  // namespace wakeline
