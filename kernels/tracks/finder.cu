#include "common/compute/launch.cuh"
#include "kernels/tracks/finder_steps.hpp"
#include "kernels/tracks/strategy.hpp"

namespace wakeline {

template void run_on_gpu(const Teams<tracks::LoadStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::PlaceStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::ReportStep>&, Stream&);

namespace tracks {
namespace {

/// The warps of a block keep in step, and each takes the next of its slices. Two blocks fill a multiprocessor.
constexpr int teams = 12;

template <Method method>
__global__ void __launch_bounds__(teams* warp_threads, 2)
    search(const __grid_constant__ SearchStep step, int per_block) {
  extern __shared__ Scratch scratch[];
  __shared__ int next;
  if (threadIdx.x == 0) next = blockIdx.x * per_block;
  __syncthreads();
  const int end = min((blockIdx.x + 1) * per_block, step.field.window_count);
  Scratch& own = scratch[Team::from(0, threadIdx.x / warp_threads)];
  while (true) {
    const int index = Team::from(0, Team::lane() == 0 ? atomicAdd(&next, 1) : 0);
    if (index >= end) return;
    if (step.field.windows[index].round == step.round) search_slice<method>(step.field, index, own);
  }
}

}  // namespace

void run_on_gpu(const SearchStep& step, Stream& stream) {
  if (step.slices == 0) return;
  const unsigned blocks = gpu::blocks_for(step.slices, teams * std::clamp(step.slices / 1024, 1, 2));
  const int per_block = gpu::blocks_for(step.field.window_count, blocks);
  visit_method(step.field.settings.method, [&](auto method) {
    gpu::launch(search<decltype(method)::value>, {blocks, teams * warp_threads, teams * sizeof(Scratch)}, stream, step,
                per_block);
  });
}

}  // namespace tracks
}  // namespace wakeline
