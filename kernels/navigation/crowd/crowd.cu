#include "common/compute/launch.cuh"
#include "kernels/navigation/crowd/crowd_steps.hpp"
#include "kernels/navigation/crowd/stairs.hpp"
#include "kernels/navigation/crowd/traffic_map.hpp"

namespace wakeline {

template void run_on_gpu(const Each<navigation::FollowRoutes>&, Stream&);
template void run_on_gpu(const Each<navigation::KeepLanes>&, Stream&);
template void run_on_gpu(const Each<navigation::SlowOnStairs>&, Stream&);
template void run_on_gpu(const Each<navigation::SortIntoCells>&, Stream&);
template void run_on_gpu(const Each<navigation::Steer>&, Stream&);
template void run_on_gpu(const Each<navigation::PassGates>&, Stream&);
template void run_on_gpu(const Each<navigation::CountTraffic>&, Stream&);
template void run_on_gpu(const Each<navigation::CloseInterval>&, Stream&);
template void run_on_gpu(const Each<navigation::WriteStates>&, Stream&);

}  // namespace wakeline
