#include "common/compute/launch.cuh"
#include "kernels/radar/input/unpack_steps.hpp"

namespace wakeline::radar {
namespace {

constexpr int threads = 256;
constexpr int per_thread = 8;

__device__ void add_count(std::uint32_t* total, std::uint32_t count) {
  count = gpu::warp_sum(count);
  if (threadIdx.x % warpSize == 0 && count != 0) atomicAdd(total, count);
}

template <class Converter>
__device__ __forceinline__ void convert(const UnpackStep& step) {
  SampleFaults found{};
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    const int i = (blockIdx.x * per_thread + k) * threads + threadIdx.x;
    if (i < step.count) Converter::convert(step, i, found.at_limit, found.beyond_limit, found.invalid, found.zero);
  }
  add_count(&step.faults->at_limit, found.at_limit);
  add_count(&step.faults->beyond_limit, found.beyond_limit);
  add_count(&step.faults->invalid, found.invalid);
  add_count(&step.faults->zero, found.zero);
}

}  // namespace

void run_on_gpu(const UnpackStep& step, Stream& stream) {
  visit_unpacker(step, [&](auto converter) {
    gpu::launch_batchable<convert<decltype(converter)>, threads>(
        {gpu::blocks_for(step.count, threads * per_thread), threads}, stream, step);
  });
}

}  // namespace wakeline::radar
