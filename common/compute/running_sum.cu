#include <cub/device/device_scan.cuh>

#include "common/compute/launch.cuh"
#include "common/compute/running_sum.hpp"

namespace wakeline {

void run_on_gpu(const RunningSum& step, Stream& stream) {
  const auto sum = [counts = step.counts](void* scratch, std::size_t bytes, CUstream_st* on) {
    gpu::check(cub::DeviceScan::ExclusiveSum(scratch, bytes, counts.data(), counts.data(),
                                             static_cast<int>(counts.size()), on));
    return bytes;
  };
  // Without scratch memory, CUB only says how much it needs.
  const std::size_t bytes = sum(nullptr, 0, stream.cuda());
  void* const scratch = step.scratch->at_least(Memory::gpu, bytes);
  gpu::queue_call(stream.cuda(), [=](CUstream_st* on) { sum(scratch, bytes, on); });
}

}  // namespace wakeline
