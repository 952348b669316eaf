// Calls a kernel directly: the mean of the last four values of a ramp, on a GPU if there is one.
#include <cstdio>
#include <numeric>

#include "common/compute/gpu.hpp"
#include "kernels/radar/fir.hpp"

int main() {
  using namespace wakeline;
  const Backend backend = gpu::probe().found ? Backend::cuda : Backend::cpu;
  radar::FirFilter filter(backend, std::vector(4, Complex{0.25F, 0}), 1);

  constexpr int count = 8;
  std::vector<float> ramp(filter.blocks().history + count);
  std::iota(ramp.end() - count, ramp.end(), 1);
  const Buffer<float> input = upload(backend, ramp);
  const Buffer<float> output(backend, count);
  Stream stream(backend);
  filter.apply(input.span(), 0, output.span(), stream);
  for (const float value : download(output.span(), stream)) std::printf("%.2f\n", value);
}
