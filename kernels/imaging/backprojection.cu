#include "common/compute/launch.cuh"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/compression.hpp"
#include "kernels/imaging/echoes.hpp"
#include "kernels/imaging/pixel.hpp"
#include "kernels/imaging/thinning.hpp"

namespace wakeline::imaging {
namespace {

// A thread has pixels of one column. A warp reads for 8 × 4 neighbours at a time, which need few cache lines.
constexpr int thread_pixels = 8;
constexpr int threads = tile_side * tile_side / thread_pixels;
constexpr int row_stride = 4;

__device__ Complex value_of(const Segment* segment, float along) {
  const float4 parts = __ldg(reinterpret_cast<const float4*>(segment));
  return Segment{{parts.x, parts.y}, {parts.z, parts.w}}.at(along);
}

/// It is kept apart, so that its doubles take no registers from the cubic's loop.
template <bool plain, bool tapered>
__device__ __noinline__ void add_exactly(const Backprojection& step, int pulse, const Tile& whole, int column, int row,
                                         Complex* values) {
  const Ping ping = step.pings[pulse];
  const Tile tile = whole;
  const Segment* const echo = step.echoes + std::size_t{1} * pulse * step.segments;
#pragma unroll 2
  for (int i = 0; i < thread_pixels; ++i, row += row_stride) {
    const Vec3 point = tile.point(column % tile_side, row % tile_side, step.rise_m(tile, column, row));
    const Reading reading = read_exactly<plain, tapered>(ping, step.segments, step.beam, point);
    values[i * threads] = value_of(echo + reading.segment, reading.along) * reading.turn;
  }
}

__device__ __noinline__ void expand_into(Expansion& expansion, const Backprojection& step, int pulse,
                                         const Tile& tile) {
  expansion = expand(step.pings[pulse], step.segments, step.beam, tile);
}

__global__ void __launch_bounds__(threads, 6) backproject(const __grid_constant__ Backprojection step) {
  __shared__ Expansion expansions[threads];
  __shared__ Complex exact[thread_pixels * threads];
  const Tile& tile = step.tiles[blockIdx.y * gridDim.x + blockIdx.x];
  // Eight lanes share a load, and are a block of 4 × 2.
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const int x = lane % 4 + lane / 16 * 4 + warp * 8;
  const int y = lane / 4 % 4;
  const int column = blockIdx.x * tile_side + x;
  const int row = blockIdx.y * tile_side + y;
  const auto is_inside = [&](int i) { return column < step.columns && row + i * row_stride < step.rows; };

  Complex sums[thread_pixels];
#pragma unroll
  for (int i = 0; i < thread_pixels; ++i)
    sums[i] = is_inside(i) ? step.pixels[step.index(column, row + i * row_stride)] : Complex{};

  for (int first = 0; first < step.pulses; first += threads) {
    const int count = min(threads, step.pulses - first);
    __syncthreads();
    if (threadIdx.x < count) expand_into(expansions[threadIdx.x], step, first + threadIdx.x, tile);
    if (!__syncthreads_or(threadIdx.x < count && expansions[threadIdx.x].method != Expansion::unseen)) continue;
    const Segment* echo = step.echoes + std::size_t{1} * first * step.segments;
    for (int pulse = 0; pulse < count; ++pulse, echo += step.segments) {
      const Expansion expansion = expansions[pulse];
      if (expansion.method == Expansion::cubic) {
        const Column line(expansion, x - Tile::reach);
        const Segment* origin = echo + (expansion.segment - rounder_bits);
        // Else the compiler adds the two indices for each pixel.
        asm("" : "+l"(origin));
#pragma unroll
        for (int i = 0; i < thread_pixels; ++i) {
          const Reading reading = line(y - Tile::reach + i * row_stride);
          sums[i] = multiply_add(value_of(origin + reading.segment, reading.along), reading.turn, sums[i]);
        }
      } else if (expansion.method != Expansion::unseen) {
        Complex* const values = exact + threadIdx.x;
        if (expansion.method == Expansion::exact_and_plain) {
          add_exactly<true, false>(step, first + pulse, tile, column, row, values);
        } else if (step.beam.taper.is_flat()) {
          add_exactly<false, false>(step, first + pulse, tile, column, row, values);
        } else {
          add_exactly<false, true>(step, first + pulse, tile, column, row, values);
        }
#pragma unroll
        for (int i = 0; i < thread_pixels; ++i) sums[i] = sums[i] + values[i * threads];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < thread_pixels; ++i) {
    if (is_inside(i)) step.pixels[step.index(column, row + i * row_stride)] = sums[i];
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
