#include <cub/device/device_scan.cuh>

#include "common/compute/launch.cuh"
#include "common/compute/running_sum.hpp"

namespace wakeline {

void run_on_gpu(const RunningSum& step, Stream& stream) {
  std::size_t bytes = 0;
  const auto sum = [&](void* scratch) {
    gpu::check(cub::DeviceScan::ExclusiveSum(scratch, bytes, step.counts.data(), step.counts.data(),
                                             static_cast<int>(step.counts.size()), stream.cuda()));
  };
  sum(nullptr);
  sum(step.scratch->at_least(Memory::gpu, bytes));
}

}  // namespace wakeline
