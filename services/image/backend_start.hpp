#pragma once

#include <future>

#include "common/compute/gpu.hpp"
#include "common/device/context.hpp"

namespace wakeline::image {

/// A back end as one thread has chosen it, for others to take up.
struct ChosenBackend {
  explicit ChosenBackend(Backend chosen) : backend(chosen), card(chosen == Backend::cuda ? gpu::current_card() : 0) {}

  Backend use_on_this_thread() const {
    if (backend == Backend::cuda) gpu::use_card(card);
    return backend;
  }

  Backend backend;
  int card;
};

/// Chooses a device's back end on a thread of its own. CUDA takes about 0.4 s to start, in which the device can take
/// in its input. The device must not ask its context for the back end before `get` has returned.
class BackendStart {
 public:
  explicit BackendStart(Context& context)
      : chosen_(std::async(std::launch::async, [&context] { return ChosenBackend(context.backend()); })) {}

  bool is_done() const { return chosen_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

  /// Waits for the choice, and throws what it has thrown.
  Backend get() const { return chosen_.get().use_on_this_thread(); }

 private:
  std::shared_future<ChosenBackend> chosen_;
};

}  // namespace wakeline::image
