#include "common/compute/launch.cuh"
#include "kernels/tracks/finder_steps.hpp"
#include "kernels/tracks/strategy.hpp"

namespace wakeline {

template void run_on_gpu(const Teams<tracks::LoadStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::PlaceStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::ReportStep>&, Stream&);

namespace tracks {
namespace {

/// A block is one warp, so that a slow slice holds up no other. More than 16 to a multiprocessor spill registers.
template <Method method>
__global__ void __launch_bounds__(warp_threads, 16) search(const __grid_constant__ SearchStep step) {
  __shared__ Scratch scratch;
  if (step.field.windows[blockIdx.x].round == step.round) search_slice<method>(step.field, blockIdx.x, scratch);
}

}  // namespace

void run_on_gpu(const SearchStep& step, Stream& stream) {
  visit_method(step.field.settings.method, [&](auto method) {
    gpu::launch(search<decltype(method)::value>, {static_cast<unsigned>(step.field.window_count), warp_threads}, stream,
                step);
  });
}

}  // namespace tracks
}  // namespace wakeline
