#include "common/compute/launch.cuh"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/compression.hpp"
#include "kernels/imaging/echoes.hpp"
#include "kernels/imaging/pixel.hpp"
#include "kernels/imaging/thinning.hpp"

namespace wakeline::imaging {
namespace {

constexpr int thread_pixels = 16;
constexpr int row_stride = tile_side / thread_pixels;
constexpr int threads = tile_side * row_stride;
constexpr unsigned segment_bytes = sizeof(Segment);

/// A thread's pixels, in one column of a tile. Their sums wait in shared memory, and come into registers for a run of
/// pulses that have one method. Each call adds such a run, and returns the pulse after it.
struct ThreadPixels {
  const Backprojection& step;
  const Expansion* expansions;
  int first;
  int count;
  int x;
  int y;
  Complex* sums;

  /// Places in the echoes are 32-bit counts of bytes, which may wrap round on their way. They save registers.
  __device__ unsigned start_of(int pulse) const { return (first + pulse) * step.segments * segment_bytes; }

  __device__ void add(unsigned origin, const Reading& reading, Complex& sum) const {
    const unsigned offset = origin + reading.segment * segment_bytes;
    const float4 parts = __ldg(reinterpret_cast<const float4*>(reinterpret_cast<const char*>(step.echoes) + offset));
    sum = multiply_add(Segment{{parts.x, parts.y}, {parts.z, parts.w}}.at(reading.along), reading.turn, sum);
  }

  __device__ int add_cubics(int pulse) const {
    Complex own[thread_pixels];
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) own[i] = sums[i * threads];
    do {
      const Expansion expansion = expansions[pulse];
      const Column column = Column::of(expansion, x - Tile::reach).from(y - (row_stride - 1) / 2.F);
      const unsigned origin = start_of(pulse) + (expansion.segment - rounder_bits) * segment_bytes;
#pragma unroll
      for (int i = 0; i < thread_pixels / 2; ++i) {
        const float row = (i + 0.5F) * row_stride;
        add(origin, column(row), own[thread_pixels / 2 + i]);
        add(origin, column(-row), own[thread_pixels / 2 - 1 - i]);
      }
    } while (++pulse < count && expansions[pulse].method == Expansion::cubic);
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) sums[i * threads] = own[i];
    return pulse;
  }

  template <bool plain, bool tapered>
  __device__ int add_exactly(int pulse, const Tile& tile) const {
    constexpr int together = 4;
    int end = pulse + 1;
    while (end < count && expansions[end].method == expansions[pulse].method) ++end;
#pragma unroll 1
    for (int group = 0; group < thread_pixels; group += together) {
      Vec3 points[together];
      Complex own[together];
#pragma unroll
      for (int i = 0; i < together; ++i) {
        const int row = y + (group + i) * row_stride;
        points[i] = tile.point(x, row, step.rise_m(tile, blockIdx.x * tile_side + x, blockIdx.y * tile_side + row));
        own[i] = sums[(group + i) * threads];
      }
#pragma unroll 1
      for (int next = pulse; next < end; ++next) {
        const Ping ping = step.pings[first + next];
#pragma unroll
        for (int i = 0; i < together; ++i)
          add(start_of(next), read_exactly<plain, tapered>(ping, step.segments, step.beam, points[i]), own[i]);
      }
#pragma unroll
      for (int i = 0; i < together; ++i) sums[(group + i) * threads] = own[i];
    }
    return end;
  }

  __device__ int add_run(int pulse, const Tile& tile) const {
    switch (expansions[pulse].method) {
      case Expansion::unseen:
        return pulse + 1;
      case Expansion::cubic:
        return add_cubics(pulse);
      case Expansion::exact_and_plain:
        return add_exactly<true, false>(pulse, tile);
      default:
        return step.beam.taper.is_flat() ? add_exactly<false, false>(pulse, tile)
                                         : add_exactly<false, true>(pulse, tile);
    }
  }
};

__global__ void __launch_bounds__(threads, 12) backproject(const __grid_constant__ Backprojection step) {
  __shared__ Expansion expansions[threads];
  __shared__ Complex all_sums[thread_pixels * threads];
  const Tile& tile = step.tiles[blockIdx.y * gridDim.x + blockIdx.x];
  // Eight lanes share a load, and as a block of 4 × 2 pixels they need few cache lines.
  const int x = threadIdx.x % 4 + threadIdx.x / (4 * row_stride) * 4;
  const int y = threadIdx.x / 4 % row_stride;
  Complex* const sums = all_sums + threadIdx.x;
  const auto pixel = [&](int i) -> Complex* {
    const int column = blockIdx.x * tile_side + x;
    const int row = blockIdx.y * tile_side + y + i * row_stride;
    return column < step.columns && row < step.rows ? step.pixels + step.index(column, row) : nullptr;
  };

  bool loaded = false;
  for (int first = 0; first < step.pulses; first += threads) {
    const int count = min(threads, step.pulses - first);
    __syncthreads();
    if (threadIdx.x < count)
      expansions[threadIdx.x] = expand(step.pings[first + threadIdx.x], step.segments, step.beam, tile);
    if (!__syncthreads_or(threadIdx.x < count && expansions[threadIdx.x].method != Expansion::unseen)) continue;
    for (int i = 0; !loaded && i < thread_pixels; ++i) sums[i * threads] = pixel(i) ? *pixel(i) : Complex{};
    loaded = true;
    const ThreadPixels own{step, expansions, first, count, x, y, sums};
    for (int pulse = 0; pulse < count;) pulse = own.add_run(pulse, tile);
  }
  for (int i = 0; loaded && i < thread_pixels; ++i) {
    if (pixel(i)) *pixel(i) = sums[i * threads];
  }
}

}  // namespace

void run_on_gpu(const Backprojection& step, Stream& stream) {
  gpu::launch(backproject, {dim3(tiles_in(step.columns), tiles_in(step.rows)), threads}, stream, step);
}

}  // namespace wakeline::imaging

template void wakeline::run_on_gpu(const Each<imaging::PadSamples>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::SpreadSpectrum>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::CutSegments>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::TimeEchoes>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::SumEchoes>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::Thinning>&, Stream&);
