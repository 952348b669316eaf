#include "common/compute/launch.cuh"
#include "kernels/navigation/crowd_steps.hpp"
#include "kernels/navigation/guards.hpp"
#include "kernels/navigation/plane.hpp"
#include "kernels/navigation/roadmap_steps.hpp"
#include "kernels/navigation/search_step.hpp"
#include "kernels/navigation/storeys.hpp"
#include "kernels/navigation/volume.hpp"

namespace wakeline::navigation {
namespace {

__global__ void __launch_bounds__(128, 12) search(const __grid_constant__ SearchStep step) {
  const int team = (blockIdx.x * blockDim.x + threadIdx.x) / warp_threads;
  if (team < step.teams) TeamSearch(step, team).run();
}

}  // namespace

void run_on_gpu(const SearchStep& step, Stream& stream) {
  gpu::launch(search, {gpu::blocks_for(step.teams, 4), 128}, stream, step);
}

}  // namespace wakeline::navigation

namespace wakeline {

using namespace navigation;

template void run_on_gpu(const Teams<Voxelise>&, Stream&);
template void run_on_gpu(const Each<DistancePass>&, Stream&);
template void run_on_gpu(const Each<FindFloors>&, Stream&);
template void run_on_gpu(const Each<Guarding<Volume>>&, Stream&);
template void run_on_gpu(const Each<Guarding<Storeys>>&, Stream&);
template void run_on_gpu(const Each<Shorten<Volume>>&, Stream&);
template void run_on_gpu(const Each<Shorten<Storeys>>&, Stream&);
template void run_on_gpu(const Each<Locate<Plane>>&, Stream&);
template void run_on_gpu(const Each<Locate<Volume>>&, Stream&);
template void run_on_gpu(const Each<Locate<Storeys>>&, Stream&);
template void run_on_gpu(const Each<Survey<Plane>>&, Stream&);
template void run_on_gpu(const Each<Survey<Volume>>&, Stream&);
template void run_on_gpu(const Each<Survey<Storeys>>&, Stream&);
template void run_on_gpu(const Each<Lay<Plane>>&, Stream&);
template void run_on_gpu(const Each<Lay<Volume>>&, Stream&);
template void run_on_gpu(const Each<Lay<Storeys>>&, Stream&);
template void run_on_gpu(const Each<Prepare>&, Stream&);
template void run_on_gpu(const Each<SortIntoCells>&, Stream&);
template void run_on_gpu(const Each<Steer>&, Stream&);
template void run_on_gpu(const Each<Record>&, Stream&);

}  // namespace wakeline
