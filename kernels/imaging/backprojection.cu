#include "common/compute/launch.cuh"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/pixel.hpp"

namespace wakeline::imaging {
namespace {

constexpr int thread_pixels = 16;
constexpr int row_stride = tile_side / thread_pixels;
constexpr int threads = tile_side * row_stride;

/// A thread's sums in shared memory. Their parts lie apart, so that they need not be in neighbouring registers.
struct Sums {
  float* own;

  __device__ Complex get(int i) const { return {own[2 * i * threads], own[(2 * i + 1) * threads]}; }
  __device__ void set(int i, Complex sum) const { own[2 * i * threads] = sum.re, own[(2 * i + 1) * threads] = sum.im; }
};

/// The terms of the pulses that a block is adding. A kernel has space only for those that it may need, since the rest
/// of the shared memory is the cache through which echoes are read.
template <bool has_rise, bool has_beam>
struct RoundTerms {
  static constexpr int pulses = has_beam ? threads / 2 : threads;

  Expansion expansions[pulses];
  RiseExpansion rises[has_rise ? pulses : 1];
  Gate gates[has_beam ? pulses : 1];
  /// What an expansion's EchoLookups count from. Taken whole from memory, it gives an address in one instruction.
  const Segment* origins[pulses];
  Beam beam;
  PulseList list;
  int left;
  int bottom;
};

/// A thread's pixels, in one column of a tile. Their sums wait in shared memory, and come into registers for a run of
/// pulses that have one method. Each call adds such a run, and returns the pulse after it.
template <bool has_rise, bool has_beam>
struct ThreadPixels {
  const Backprojection& step;
  const Tile& tile;
  const RoundTerms<has_rise, has_beam>& terms;
  int first;
  int count;
  int x;
  int y;
  Sums sums;

  __device__ double rise_m(int i) const {
    return step.rise_m(tile, terms.left + x, terms.bottom + y + i * row_stride);
  }

  __device__ void add(const Segment* origin, const EchoLookup& lookup, Complex& sum) const {
    const float4 parts = __ldg(reinterpret_cast<const float4*>(origin + lookup.segment));
    sum = multiply_add(Segment{{parts.x, parts.y}, {parts.z, parts.w}}.at(lookup.along), lookup.phase_factor, sum);
  }

  template <Expansion::Method method>
  __device__ int add_cubics(int pulse) const {
    Complex own[thread_pixels];
    float rises_m[thread_pixels];
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
      own[i] = sums.get(i);
      rises_m[i] = has_rise ? static_cast<float>(rise_m(i)) : 0;
    }
    do {
      const Expansion expansion = terms.expansions[pulse];
      const ColumnLookup<method, has_rise> column(expansion, &terms.rises[has_rise ? pulse : 0],
                                                  &terms.gates[has_beam ? pulse : 0], terms.beam, x - Tile::reach,
                                                  y - (row_stride - 1) / 2.F);
      const Segment* const origin = terms.origins[pulse];
#pragma unroll
      for (int i = 0; i < thread_pixels / 2; ++i) {
        const float row = (i + 0.5F) * row_stride;
        const int above = thread_pixels / 2 + i;
        const int below = thread_pixels / 2 - 1 - i;
        add(origin, column(row, rises_m[above]), own[above]);
        add(origin, column(-row, rises_m[below]), own[below]);
      }
    } while (++pulse < count && terms.expansions[pulse].method == method);
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) sums.set(i, own[i]);
    return pulse;
  }

  template <Expansion::Method method>
  __device__ int add_exactly(int pulse) const {
    constexpr int together = method == Expansion::exact ? 2 : 4;
    const PulseList& list = terms.list;
    int end = pulse + 1;
    while (end < count && terms.expansions[end].method == method) ++end;
#pragma unroll 1
    for (int group = 0; group < thread_pixels; group += together) {
      Vec3 points[together];
      Complex own[together];
#pragma unroll
      for (int i = 0; i < together; ++i) {
        points[i] = tile.point(x, y + (group + i) * row_stride, rise_m(group + i));
        own[i] = sums.get(group + i);
      }
#pragma unroll 1
      for (int next = first + pulse; next < first + end; ++next) {
        const CompressedPulse compressed = list.pulses[next];
#pragma unroll
        for (int i = 0; i < together; ++i) {
          add(list.echoes + next * list.segments,
              read_exactly<method>(compressed, list.segments, terms.beam, points[i]), own[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < together; ++i) sums.set(group + i, own[i]);
    }
    return end;
  }

  __device__ int add_run(int pulse) const {
    const Expansion::Method method = terms.expansions[pulse].method;
    if (method == Expansion::unseen) return pulse + 1;
    if (method == Expansion::cubic) return add_cubics<Expansion::cubic>(pulse);
    if constexpr (has_beam) {
      if (method == Expansion::gated_cubic) return add_cubics<Expansion::gated_cubic>(pulse);
      if (method == Expansion::tapered_cubic) return add_cubics<Expansion::tapered_cubic>(pulse);
    }
    if (method == Expansion::exact_and_plain) return add_exactly<Expansion::exact_and_plain>(pulse);
    if (method == Expansion::exact_in_cone) return add_exactly<Expansion::exact_in_cone>(pulse);
    return add_exactly<Expansion::exact>(pulse);
  }
};

/// Asks for the segments that a tile will read. Virtual echoes are read only once, so each load would wait for memory.
__device__ void prefetch([[maybe_unused]] const Segment* echo, [[maybe_unused]] const Expansion& expansion) {
#if __CUDA_ARCH__ >= 900
  if (expansion.method == Expansion::unseen || expansion.method >= Expansion::exact_and_plain) return;
  const auto reach = static_cast<int>((fabsf(expansion.position[1]) + fabsf(expansion.position[2])) * Tile::reach);
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(echo + expansion.segment - reach)),
               "r"(static_cast<unsigned>((2 * reach + 1) * sizeof(Segment))));
#endif
}

/// The calling thread fills the terms of the pulse at `index` of the round that starts at `first`.
template <bool has_rise, bool has_beam>
__device__ void expand_into(RoundTerms<has_rise, has_beam>& terms, int first, int index, const Tile& tile, bool prefetches) {
  const PulseList& list = terms.list;
  const CompressedPulse& compressed = list.pulses[first + index];
  const Expansion expansion = expand<has_rise>(compressed, list.segments, has_beam ? terms.beam : Beam{}, tile,
                                               &terms.rises[has_rise ? index : 0]);
  terms.expansions[index] = expansion;
  if (prefetches) prefetch(list.echoes + (first + index) * list.segments, expansion);
  terms.origins[index] = list.echoes + (first + index) * list.segments + (expansion.segment - rounder_bits);
  if constexpr (has_beam) {
    if (expansion.needs_gate()) terms.gates[index] = Gate::of(compressed.antennas, terms.beam, tile);
  }
}

template <bool has_rise, bool has_beam>
__global__ void __launch_bounds__(threads, 8) backproject(const __grid_constant__ Backprojection step) {
  using Terms = RoundTerms<has_rise, has_beam>;
  // A shared variable cannot have a constructor.
  __shared__ alignas(Terms) std::byte terms_memory[sizeof(Terms)];
  __shared__ float all_sums[2 * thread_pixels * threads];
  Terms& terms = *reinterpret_cast<Terms*>(terms_memory);
  const Cell work = step.tile_work(blockIdx.x);
  if (work.column >= step.columns || work.row >= step.rows) return;
  const Tile& tile = step.tile_at(work.column, work.row);
  // Eight lanes share a load, and as a block of 4 × 2 pixels they need few cache lines.
  const int x = threadIdx.x % 4 + threadIdx.x / (4 * row_stride) * 4;
  const int y = threadIdx.x / 4 % row_stride;
  const Sums sums{all_sums + threadIdx.x};
  const auto pixel = [&](int i) -> Complex* {
    const int column = terms.left + x;
    const int row = terms.bottom + y + i * row_stride;
    return column < step.columns && row < step.rows ? step.pixels + step.index(column, row) : nullptr;
  };
  if (threadIdx.x == 0) {
    terms.list = work.list;
    terms.left = work.column;
    terms.bottom = work.row;
    terms.beam = has_beam ? step.illumination.near(tile.centre) : Beam{};
  }
  __syncthreads();

  bool loaded = false;
  for (int first = 0; first < terms.list.count; first += Terms::pulses) {
    const int count = min(Terms::pulses, terms.list.count - first);
    __syncthreads();
    if (threadIdx.x < count) expand_into(terms, first, threadIdx.x, tile, step.cells != nullptr && step.pf);
    if (!__syncthreads_or(threadIdx.x < count && terms.expansions[threadIdx.x].method != Expansion::unseen)) continue;
    if (!loaded) {
#pragma unroll 8
      for (int i = 0; i < thread_pixels; ++i) sums.set(i, pixel(i) ? *pixel(i) : Complex{});
    }
    loaded = true;
    const ThreadPixels<has_rise, has_beam> own{step, tile, terms, first, count, x, y, sums};
    for (int pulse = 0; pulse < count;) pulse = own.add_run(pulse);
  }
#pragma unroll 1
  for (int i = 0; loaded && i < thread_pixels; ++i) {
    if (pixel(i)) *pixel(i) = sums.get(i);
  }
}

}  // namespace

void run_on_gpu(const Backprojection& step, Stream& stream) {
  const bool has_beam = step.illumination.beam.exists();
  const auto level = has_beam ? backproject<false, true> : backproject<false, false>;
  const auto hilly = has_beam ? backproject<true, true> : backproject<true, false>;
  gpu::launch(step.heights_m != nullptr ? hilly : level, {static_cast<unsigned>(step.tile_count()), threads},
              stream, step);
}

}  // namespace wakeline::imaging
