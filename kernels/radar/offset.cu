#include "common/compute/launch.cuh"
#include "kernels/radar/offset.hpp"

namespace wakeline::radar {

void run_on_gpu(const CrossSpectrumStep& step, Stream& stream) { gpu::for_each(step.size, step, stream); }

}  // namespace wakeline::radar
