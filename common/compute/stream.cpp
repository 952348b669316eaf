#include "common/compute/stream.hpp"

#include <cstring>

#include "common/compute/gpu.hpp"

namespace wakeline {

Stream::Stream(Backend backend) : cuda_(backend == Backend::cuda ? gpu::create_stream() : nullptr) {}

Stream::~Stream() {
  if (cuda_ != nullptr) gpu::destroy_stream(cuda_);
}

void Stream::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (cuda_ != nullptr) return gpu::copy(to, from, bytes, cuda_);
  std::memcpy(to, from, bytes);
}

void Stream::zero(void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  if (cuda_ != nullptr) return gpu::zero(memory, bytes, cuda_);
  std::memset(memory, 0, bytes);
}

void Stream::wait() {
  if (cuda_ != nullptr) gpu::wait(cuda_);
}

bool Stream::done() const { return cuda_ == nullptr || gpu::done(cuda_); }

}  // namespace wakeline
