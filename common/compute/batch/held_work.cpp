#include "common/compute/batch/held_work.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace wakeline::gpu {
namespace {

thread_local HeldWork* holding = nullptr;

}  // namespace

void merge_operations(std::vector<std::span<const Operation>> lists, CUstream_st* stream,
                      const std::function<void(std::span<const StepLaunch* const>, CUstream_st*)>& launch) {
  std::vector<const StepLaunch*> batch;
  while (true) {
    for (auto& list : lists) {
      for (; !list.empty() && std::holds_alternative<LoneCall>(list[0]); list = list.subspan(1))
        std::get<LoneCall>(list[0])(stream);
    }
    std::erase_if(lists, [](const auto& list) { return list.empty(); });
    if (lists.empty()) return;
    // The longest list leads, so that one with extra steps catches up while the others wait for it.
    const auto longest = std::ranges::max(lists, {}, [](const auto& list) { return list.size(); });
    const StepKernel& kernel = std::get<StepLaunch>(longest[0]).kernel;
    batch.clear();
    for (auto& list : lists) {
      if (std::get<StepLaunch>(list[0]).kernel != kernel) continue;
      batch.push_back(&std::get<StepLaunch>(list[0]));
      list = list.subspan(1);
    }
    const std::size_t capacity = batch_capacity(kernel.step_bytes);
    for (std::size_t first = 0; first < batch.size(); first += capacity)
      launch(std::span(batch).subspan(first, std::min(capacity, batch.size() - first)), stream);
  }
}

void HeldWork::hold(CUstream_st* stream, const std::function<void()>& work) {
  const auto let_go = [](HeldWork* held) {
    holding = nullptr;
    held->clear();
  };
  const std::unique_ptr<HeldWork, decltype(let_go)> guard(holding = this, let_go);
  stream_ = stream;
  failure_ = nullptr;
  work();
  run();
}

HeldWork* HeldWork::of(CUstream_st* stream) {
  return holding != nullptr && holding->stream_ == stream ? holding : nullptr;
}

void HeldWork::run_pending() noexcept {
  if (holding == nullptr) return;
  try {
    // While an exception unwinds, the work's other memory may be gone already.
    if (std::uncaught_exceptions() > 0) throw std::logic_error("an exception has abandoned the held work");
    holding->run();
  } catch (...) {
    holding->failure_ = std::current_exception();
  }
}

void HeldWork::run() {
  if (failure_) std::rethrow_exception(failure_);
  if (operations_.empty()) return;
  runner_(operations_);
  for (const auto& [from, to] : returns_) std::memcpy(to, from.data(), from.size());
  clear();
}

void HeldWork::clear() {
  operations_.clear();
  returns_.clear();
  lent_bytes_ = 0;
}

std::span<std::byte> HeldWork::borrow_pinned(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  if (lent_bytes_ + bytes > pinned_.size()) return {};
  const std::span lent = pinned_.subspan(lent_bytes_, bytes);
  lent_bytes_ += (bytes + alignment - 1) / alignment * alignment;
  return lent;
}

}  // namespace wakeline::gpu
