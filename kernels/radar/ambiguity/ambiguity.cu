#include "common/compute/launch.cuh"
#include "kernels/radar/ambiguity/ambiguity.hpp"

namespace wakeline::radar {
namespace {

struct ScaleCell {
  LinesStep step;

  __device__ void operator()(int index) const {
    const int line = index / step.delays;
    const int delay = index - line * step.delays;
    step.map[line * step.shape.delays + delay] = step.row(line)[delay] * step.factors[line];
  }
};

}  // namespace

void run_on_gpu(const LinesStep& step, Stream& stream) {
  gpu::queue_step(gpu::launch_of(Each<ScaleCell>{{step}, step.shape.lines() * step.delays}), stream.cuda());
}

}  // namespace wakeline::radar
