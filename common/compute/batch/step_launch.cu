#include <algorithm>
#include <cstring>

#include "common/compute/batch/held_work.hpp"
#include "common/compute/launch.cuh"

namespace wakeline::gpu {

void queue_step(const StepLaunch& launch, CUstream_st* stream) {
  if (launch.blocks == 0) return;
  if (launch.kernel.shared_bytes > 0) reserve_shared(launch.kernel.function, launch.kernel.shared_bytes);
  if (HeldWork* const held = HeldWork::of(stream)) return held->add(launch);
  launch_together(std::array{&launch}, stream);
}

void launch_together(std::span<const StepLaunch* const> launches, CUstream_st* stream) {
  const StepKernel& kernel = launches[0]->kernel;
  // These bytes have the layout of the kernel's own StepBatch, which is no longer.
  struct {
    unsigned blocks[max_batch];
    std::byte steps[max_batch_bytes];
  } batch{};
  unsigned blocks = 0;
  for (std::size_t member = 0; member < launches.size(); ++member) {
    blocks = std::max(blocks, batch.blocks[member] = launches[member]->blocks);
    std::memcpy(batch.steps + member * kernel.step_bytes, launches[member]->step.data(), kernel.step_bytes);
  }
  cudaLaunchAttribute priority{.id = cudaLaunchAttributePriority};
  if (kernel.is_urgent) check(cudaDeviceGetStreamPriorityRange(nullptr, &priority.val.priority));
  const cudaLaunchConfig_t config{.gridDim = dim3(blocks, kernel.grid_rows, launches.size()),
                                  .blockDim = dim3(kernel.threads),
                                  .dynamicSmemBytes = kernel.shared_bytes,
                                  .stream = stream,
                                  .attrs = &priority,
                                  .numAttrs = kernel.is_urgent ? 1U : 0U};
  void* parameter = &batch;
  check(cudaLaunchKernelExC(&config, kernel.function, &parameter));
}

}  // namespace wakeline::gpu
