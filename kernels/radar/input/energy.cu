#include <cub/block/block_reduce.cuh>

#include "common/compute/launch.cuh"
#include "kernels/radar/input/energy.hpp"

namespace wakeline::radar {
namespace {

constexpr int threads = 256;

/// The sums of I, Q, I², Q² and I·Q of each channel, and the two parts of their product.
using SampleSums = std::array<float, 12>;

__device__ void add_moments(const Complex& value, float* sums) {
  sums[0] += value.re;
  sums[1] += value.im;
  sums[2] += value.re * value.re;
  sums[3] += value.im * value.im;
  sums[4] += value.re * value.im;
}

__device__ __forceinline__ void sum_samples(const EnergyStep& step) {
  __shared__ SampleSums warps[threads / warp_threads];
  SampleSums sums{};
#pragma unroll
  for (int k = 0; k < EnergyStep::block; k += threads) {
    const int i = blockIdx.x * EnergyStep::block + k + threadIdx.x;
    const Complex reference = i < step.samples ? step.reference[i] : Complex{};
    const Complex surveillance = i < step.samples ? step.surveillance[i] : Complex{};
    add_moments(reference, &sums[0]);
    add_moments(surveillance, &sums[5]);
    const Complex cross = surveillance * conj(reference);
    sums[10] += cross.re;
    sums[11] += cross.im;
  }
  Team::sum_each(sums);
  Team::store(warps[threadIdx.x / warp_threads], sums);
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int other = 1; other < threads / warp_threads; ++other) {
#pragma unroll
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += warps[other][i];
  }
  step.blocks[blockIdx.x] = {block_moments(sums[0], sums[1], sums[2], sums[3], sums[4]),
                             block_moments(sums[5], sums[6], sums[7], sums[8], sums[9]),
                             {sums[10], sums[11]}};
}

__device__ __forceinline__ void sum_blocks(const EnergyStep& step) {
  using Reduce = cub::BlockReduce<Energies, threads>;
  __shared__ Reduce::TempStorage storage;
  Energies own{};
  for (std::size_t i = threadIdx.x; i < step.blocks.size(); i += threads) own = own + step.blocks[i];
  const Energies sum = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) *step.total = sum;
}

}  // namespace

void run_on_gpu(const EnergyStep& step, Stream& stream) {
  gpu::launch_batchable<sum_samples, threads>({static_cast<unsigned>(step.blocks.size()), threads}, stream, step);
  gpu::launch_batchable<sum_blocks, threads>({1, threads}, stream, step);
}

}  // namespace wakeline::radar
