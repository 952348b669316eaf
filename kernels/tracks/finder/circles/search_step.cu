#include "common/compute/launch.cuh"
#include "kernels/tracks/finder/circles/search_step.hpp"
#include "kernels/tracks/finder/circles/stages.hpp"

namespace wakeline {

template void run_on_gpu(const Each<tracks::PrepareHitStep>&, Stream&);

namespace tracks {
namespace {

constexpr int resident_teams = 24;

template <Method method, Stage stage>
__global__ void __launch_bounds__(max_block_teams(method) * warp_threads, resident_teams / max_block_teams(method))
    search(const __grid_constant__ SearchStep step) {
  extern __shared__ Scratch scratch[];
  Scratch& own = scratch[Team::shuffle(0, threadIdx.x / warp_threads)];
  while (true) {
    const int next = Team::shuffle(0, Team::lane() == 0 ? atomicAdd(step.taken, 1) : 0);
    if (next >= step.count) return;
    search_slice<method, stage>(step.view, step.slices[next], own);
  }
}

}  // namespace

void run_on_gpu(const SearchStep& step, Stream& stream) {
  const int teams = block_teams(step.view.settings.method, gpu::max_shared_bytes());
  const unsigned blocks = gpu::blocks_for(step.count, teams * std::clamp(step.count / 1024, 1, 2));
  visit_stage(step, [&]<Method method, Stage stage>() {
    gpu::launch(search<method, stage>, {blocks, teams * warp_threads, teams * sizeof(Scratch)}, stream, step);
  });
}

}  // namespace tracks
}  // namespace wakeline
