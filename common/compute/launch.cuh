#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "common/compute/each.hpp"
#include "common/compute/gpu.hpp"
#include "common/compute/team.hpp"

namespace wakeline::gpu {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

struct Shape {
  dim3 blocks;
  int threads = 256;
  std::size_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Shape& shape, Stream& stream, const Arguments&... arguments) {
  if (shape.blocks.x == 0) return;
  if (shape.shared_bytes > 0) reserve_shared(reinterpret_cast<const void*>(kernel), shape.shared_bytes);
  kernel<<<shape.blocks, shape.threads, shape.shared_bytes, stream.cuda()>>>(arguments...);
  check(cudaGetLastError());
}

constexpr unsigned blocks_for(std::size_t count, std::size_t per_block) { return (count + per_block - 1) / per_block; }

template <class Element>
__global__ void each(const __grid_constant__ Element element, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) element(index);
}

/// Calls `element(i)` for each i below `count`, a thread each.
template <class Element>
void for_each(int count, const Element& element, Stream& stream) {
  launch(each<Element>, {blocks_for(count, 128), 128}, stream, element, count);
}

/// The sum over a warp, in a fixed order, in its first lane.
template <class T>
__device__ T warp_sum(T value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  return value;
}

template <class Work>
__global__ void each_team(const __grid_constant__ Teams<Work> step) {
  const int index = (blockIdx.x * blockDim.x + threadIdx.x) / warp_threads;
  if (index < step.count) step.work(index);
}

}  // namespace wakeline::gpu

template <class Work>
void wakeline::run_on_gpu(const Teams<Work>& step, Stream& stream) {
  gpu::launch(gpu::each_team<Work>, {gpu::blocks_for(step.count, teams_per_block), teams_per_block * warp_threads},
              stream, step);
}

template <class Work>
void wakeline::run_on_gpu(const Each<Work>& step, Stream& stream) {
  gpu::for_each(step.count, step.work, stream);
}
