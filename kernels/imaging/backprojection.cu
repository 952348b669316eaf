#include "common/compute/launch.cuh"
#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/pixel.hpp"

namespace wakeline::imaging {
namespace {

constexpr int thread_pixels = 16;
constexpr int row_stride = tile_side / thread_pixels;
constexpr int threads = tile_side * row_stride;

/// A thread has every other pixel of one column of its tile. Where the range changes more from column to column than
/// from row to row, the tile is taken transposed, so that a warp's loads need few cache lines.
__device__ bool is_better_transposed(const CompressedPulse& pulse, const Tile& tile) {
  // Under this many segments from one column to the next, neighbouring threads share their lines anyway.
  constexpr double min_segments = 4;
  const Vec3 sight = tile.centre - pulse.antennas.tx;
  const double across = std::abs(dot(sight, tile.column_step));
  const double segments = 2 * across * pulse.segments_per_m;
  return across > std::abs(dot(sight, tile.row_step)) &&
         segments * segments > min_segments * min_segments * dot(sight, sight);
}

__device__ Tile transposed(Tile tile) {
  const Tile plain = tile;
  tile.column_step = plain.row_step;
  tile.row_step = plain.column_step;
  tile.curve = {plain.curve[2], plain.curve[1], plain.curve[0]};
  return tile;
}

/// A thread's sums in shared memory. Their parts lie apart, so that they need not be in neighbouring registers.
struct Sums {
  static constexpr int pitch = tile_side + 1;
  static constexpr int plane = tile_side * pitch;

  float* own;
  int stride;

  __device__ Sums(float* all, int x, int y, bool is_transposed)
      : own(all + (is_transposed ? x * pitch + y : y * pitch + x)), stride(row_stride * (is_transposed ? 1 : pitch)) {}

  __device__ Complex get(int i) const { return {own[i * stride], own[i * stride + plane]}; }
  __device__ void set(int i, Complex sum) const { own[i * stride] = sum.re, own[i * stride + plane] = sum.im; }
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
  /// A run of pulses has one kind: twice its method, and 1 more if the tile is transposed.
  std::uint8_t kinds[pulses];
  Tile tiles[2];  ///< The second is transposed.
  Beam beam;
  PulseList list;
  int left;
  int bottom;
};

/// A thread's pixels, in one column of a tile. Their sums wait in shared memory, and come into registers for a run of
/// pulses that have one kind. Each call adds such a run, and returns the pulse after it.
template <bool has_rise, bool has_beam>
struct ThreadPixels {
  const Backprojection& step;
  const RoundTerms<has_rise, has_beam>& terms;
  int first;
  int count;
  int x;
  int y;
  int kind;
  Sums sums;

  __device__ double rise_m(int i) const {
    const int along = y + i * row_stride;
    return step.rise_m(terms.tiles[0], terms.left + (kind % 2 == 0 ? x : along),
                       terms.bottom + (kind % 2 == 0 ? along : x));
  }

  __device__ void add(const Segment* origin, const EchoLookup& lookup, Complex& sum) const {
    const float4 parts = __ldg(reinterpret_cast<const float4*>(origin + lookup.segment));
    sum = multiply_add(Segment{{parts.x, parts.y}, {parts.z, parts.w}}.at(lookup.along), lookup.phase_factor, sum);
  }

  template <Expansion::Method method>
  __device__ int add_expanded(int pulse) const {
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
    } while (++pulse < count && terms.kinds[pulse] == kind);
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) sums.set(i, own[i]);
    return pulse;
  }

  template <Expansion::Method method>
  __device__ int add_exactly(int pulse) const {
    constexpr int together = method == Expansion::exact ? 2 : 4;
    const PulseList& list = terms.list;
    int end = pulse + 1;
    while (end < count && terms.kinds[end] == kind) ++end;
#pragma unroll 1
    for (int group = 0; group < thread_pixels; group += together) {
      Vec3 points[together];
      Complex own[together];
#pragma unroll
      for (int i = 0; i < together; ++i) {
        points[i] = terms.tiles[kind % 2].point(x, y + (group + i) * row_stride, rise_m(group + i));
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
    const int method = kind / 2;
    if (method == Expansion::unseen) return pulse + 1;
    if (method == Expansion::quadratic) return add_expanded<Expansion::quadratic>(pulse);
    if (method == Expansion::cubic) return add_expanded<Expansion::cubic>(pulse);
    if constexpr (has_beam) {
      if (method == Expansion::gated_cubic) return add_expanded<Expansion::gated_cubic>(pulse);
      if (method == Expansion::tapered_cubic) return add_expanded<Expansion::tapered_cubic>(pulse);
    }
    if (method == Expansion::exact_and_plain) return add_exactly<Expansion::exact_and_plain>(pulse);
    if (method == Expansion::exact_in_cone) return add_exactly<Expansion::exact_in_cone>(pulse);
    return add_exactly<Expansion::exact>(pulse);
  }
};

/// The calling thread fills the terms of the pulse at `index` of the round that starts at `first`.
template <bool has_rise, bool has_beam>
__device__ void expand_into(RoundTerms<has_rise, has_beam>& terms, int first, int index) {
  const PulseList& list = terms.list;
  const CompressedPulse& compressed = list.pulses[first + index];
  const int turned = is_better_transposed(compressed, terms.tiles[0]) ? 1 : 0;
  const Tile& tile = terms.tiles[turned];
  const Expansion expansion = expand<has_rise>(compressed, list.segments, has_beam ? terms.beam : Beam{}, tile,
                                               &terms.rises[has_rise ? index : 0]);
  terms.expansions[index] = expansion;
  terms.kinds[index] = static_cast<std::uint8_t>(2 * expansion.method + turned);
  terms.origins[index] = list.echoes + (first + index) * list.segments + (expansion.segment - rounder_bits);
  if constexpr (has_beam) {
    if (Expansion::needs_gate(expansion.method)) terms.gates[index] = Gate::of(compressed.antennas, terms.beam, tile);
  }
}

template <bool has_rise, bool has_beam>
__global__ void __launch_bounds__(threads, 8) backproject(const __grid_constant__ Backprojection step) {
  using Terms = RoundTerms<has_rise, has_beam>;
  // A shared variable cannot have a constructor.
  __shared__ alignas(Terms) std::byte terms_memory[sizeof(Terms)];
  __shared__ float all_sums[2 * Sums::plane];
  Terms& terms = *reinterpret_cast<Terms*>(terms_memory);
  const Cell work = step.tile_work(blockIdx.x);
  if (work.column >= step.columns || work.row >= step.rows) return;
  const Tile& tile = step.tile_at(work.column, work.row);
  // Eight lanes share a load, and as a block of 4 × 2 pixels they need few cache lines.
  const int x = threadIdx.x % 4 + threadIdx.x / (4 * row_stride) * 4;
  const int y = threadIdx.x / 4 % row_stride;
  const Sums sums(all_sums, x, y, false);
  const auto pixel = [&](int i) -> Complex* {
    const int column = terms.left + x;
    const int row = terms.bottom + y + i * row_stride;
    return column < step.columns && row < step.rows ? step.pixels + step.index(column, row) : nullptr;
  };
  if (threadIdx.x == 0) {
    terms.list = work.list;
    terms.tiles[0] = tile;
    terms.tiles[1] = transposed(tile);
    terms.left = work.column;
    terms.bottom = work.row;
    terms.beam = has_beam ? step.illumination.near(tile.centre) : Beam{};
  }
  __syncthreads();

  bool loaded = false;
  for (int first = 0; first < terms.list.count; first += Terms::pulses) {
    const int count = min(Terms::pulses, terms.list.count - first);
    __syncthreads();
    if (threadIdx.x < count) expand_into(terms, first, threadIdx.x);
    if (!__syncthreads_or(threadIdx.x < count && terms.expansions[threadIdx.x].method != Expansion::unseen)) continue;
    if (!loaded) {
#pragma unroll 8
      for (int i = 0; i < thread_pixels; ++i) sums.set(i, pixel(i) ? *pixel(i) : Complex{});
    }
    loaded = true;
    for (int pulse = 0, before = 0; pulse < count;) {
      const int kind = terms.kinds[pulse];
      if (kind % 2 != before % 2) __syncthreads();
      before = kind;
      const Sums own(all_sums, x, y, kind % 2 != 0);
      pulse = ThreadPixels<has_rise, has_beam>{step, terms, first, count, x, y, kind, own}.add_run(pulse);
    }
  }
  __syncthreads();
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
  gpu::launch(step.heights_m != nullptr ? hilly : level, {static_cast<unsigned>(step.tile_count()), threads}, stream,
              step);
}

}  // namespace wakeline::imaging
