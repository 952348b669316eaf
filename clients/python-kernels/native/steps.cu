#include <cub/device/device_radix_sort.cuh>

#include "clients/python-kernels/native/image/sweep_steps.hpp"
#include "clients/python-kernels/native/steps.hpp"
#include "clients/python-kernels/native/tracks/slice_steps.hpp"
#include "clients/python-kernels/native/tracks/table_steps.hpp"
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

void run_on_gpu(const SortStep& step, Stream& stream) {
  const auto sort = [&](void* scratch, std::size_t bytes) {
    gpu::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, step.times.data(), step.sorted_times, step.sources,
                                               step.sorted_sources, static_cast<int>(step.times.size()), 0, 64,
                                               stream.cuda()));
    return bytes;
  };
  // Without scratch memory, CUB only says how much it needs.
  const std::size_t bytes = sort(nullptr, 0);
  sort(step.scratch->at_least(Memory::gpu, bytes), bytes);
}

}  // namespace wakeline::python

namespace wakeline {

template void run_on_gpu(const Each<python::PadStep>&, Stream&);
template void run_on_gpu(const Each<python::SpreadStep>&, Stream&);
template void run_on_gpu(const Each<python::AxesStep>&, Stream&);
template void run_on_gpu(const Teams<python::LoadBeatsStep>&, Stream&);
template void run_on_gpu(const Each<python::DeskewStep>&, Stream&);
template void run_on_gpu(const Each<python::StoreLinesStep>&, Stream&);
template void run_on_gpu(const Each<python::KeyStep>&, Stream&);
template void run_on_gpu(const Each<python::LengthStep>&, Stream&);
template void run_on_gpu(const Each<python::CutStep>&, Stream&);
template void run_on_gpu(const Each<python::OutlineStep>&, Stream&);
template void run_on_gpu(const Teams<python::WindowStep>&, Stream&);
template void run_on_gpu(const Each<python::CountPointsStep>&, Stream&);
template void run_on_gpu(const Each<python::HitRowsStep>&, Stream&);

}  // namespace wakeline
