#include "common/compute/launch.cuh"
#include "kernels/tracks/finder/results/describe_step.hpp"
#include "kernels/tracks/finder/results/fit_step.hpp"
#include "kernels/tracks/finder/results/gather_step.hpp"
#include "kernels/tracks/finder/results/list_steps.hpp"
#include "kernels/tracks/finder/results/point_step.hpp"
#include "kernels/tracks/finder/search/load_step.hpp"
#include "kernels/tracks/finder/search/slot_list.hpp"

namespace wakeline {

template void run_on_gpu(const Teams<tracks::LoadStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::TubeTableStep>&, Stream&);
template void run_on_gpu(const Each<tracks::DensityStep>&, Stream&);
template void run_on_gpu(const Each<tracks::ListAcceptedStep>&, Stream&);
template void run_on_gpu(const Each<tracks::Listed<tracks::FitStep<false>>>&, Stream&);
template void run_on_gpu(const Each<tracks::Listed<tracks::FitStep<true>>>&, Stream&);
template void run_on_gpu(const Each<tracks::PointStep>&, Stream&);
template void run_on_gpu(const Each<tracks::GatherStep>&, Stream&);
template void run_on_gpu(const Each<tracks::NumberStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::OffsetStep>&, Stream&);
template void run_on_gpu(const Teams<tracks::ListHitsStep>&, Stream&);
template void run_on_gpu(const Each<tracks::DescribeStep>&, Stream&);

}  // namespace wakeline
