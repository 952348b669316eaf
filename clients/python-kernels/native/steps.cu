#include "clients/python-kernels/native/steps.hpp"
#include "common/compute/block_fft.cuh"
#include "common/compute/launch.cuh"
#include "kernels/radar/fir_steps.hpp"

namespace wakeline::python {
namespace {

template <class Transform>
__global__ void __launch_bounds__(Transform::threads) transform_padded(const PadStep step) {
  typename Transform::Values values;
#pragma unroll
  for (int e = 0; e < Transform::per_thread; ++e) values[e] = step.value_at(Transform::index(e));
  Transform::forward(values);
#pragma unroll
  for (int e = 0; e < Transform::per_thread; ++e)
    reinterpret_cast<Complex*>(step.padded)[Transform::index(e)] = values[e];
}

/// The two longest blocks are always split, which fits every card on which the filter itself needs no groups.
template <int size>
void launch_transform(const PadStep& step, Stream& stream) {
  using Transform = gpu::BlockFft<size, radar::fused_values_per_thread(size), (size > 4096)>;
  gpu::launch(transform_padded<Transform>, {1, Transform::threads, Transform::shared_bytes}, stream, step);
}

}  // namespace

void pad_and_transform(const PadStep& step, int size, Stream& stream) {
  if (size == 1024) return launch_transform<1024>(step, stream);
  if (size == 2048) return launch_transform<2048>(step, stream);
  if (size == 4096) return launch_transform<4096>(step, stream);
  if (size == 8192) return launch_transform<8192>(step, stream);
  launch_transform<radar::longest_fused_block>(step, stream);
}

}  // namespace wakeline::python

namespace wakeline {

template void run_on_gpu(const Each<python::PadStep>&, Stream&);
template void run_on_gpu(const Each<python::SpreadStep>&, Stream&);
template void run_on_gpu(const Each<python::AxesStep>&, Stream&);

}  // namespace wakeline
