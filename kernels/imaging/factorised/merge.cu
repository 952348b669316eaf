#include <cuda_fp16.h>

#include "common/compute/launch.cuh"
#include "kernels/imaging/factorised/merge.hpp"

template void wakeline::run_on_gpu(const Each<imaging::AlignPulses>&, Stream&);

/// Merging is a product of two matrices: the aligned echoes, as [sample][pulse], and the weights, as [pulse][node]. The
/// tensor cores multiply tiles of 8 samples, 8 pulses and 8 nodes, with a sample's real and imaginary part as two rows.
/// The four threads of a quad have one sample. Each reads two pulses, and ends with two nodes.
namespace wakeline::imaging {
namespace {

constexpr int tile = 8;
constexpr int quad_threads = 4;
constexpr int max_node_tiles = max_nodes / tile;
constexpr int sample_tiles = 4;
constexpr int warp_samples = sample_tiles * tile;
constexpr int merge_warps = 8;
constexpr int merge_threads = merge_warps * warp_threads;
constexpr int block_samples = 2 * merge_warps * warp_samples;

/// The echoes' peak is scaled to under two to this power, which leaves room for values that `FindPeak` did not read.
constexpr int peak_exponent = 12;

struct alignas(16) AlignedEcho {
  Alignment alignment;
  /// What its segments' indices count from. Taken whole from memory, it gives an address in one instruction.
  const Segment* origin;
};

struct MergeTerms {
  /// They are [pulse tile][lane][node tile], each as two halves.
  alignas(16) std::uint32_t weights[max_merged_pulses / tile][warp_threads][max_node_tiles];
  AlignedEcho echoes[max_merged_pulses];  ///< Those past the last pulse repeat it, and have no weight.
};

__device__ std::uint32_t as_halves(float low, float high) {
  const __half2 halves = __floats2half2_rn(low, high);
  return reinterpret_cast<const std::uint32_t&>(halves);
}

/// Adds one tile's product to the sums of two nodes.
__device__ void add_product(std::uint32_t re, std::uint32_t im, std::uint32_t weights, Complex (&sums)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(sums[0].re), "+f"(sums[1].re), "+f"(sums[0].im), "+f"(sums[1].im)
      : "r"(re), "r"(im), "r"(weights));
}

/// Makes one warp's values of every node, from the sample `first` on.
template <int node_tiles, bool is_plain>
__device__ void merge_samples(const MergeView& view, const Merge& merge, const MergeTerms& terms, int first,
                              float unscale) {
  const int lane = threadIdx.x % warp_threads;
  const int own_sample = first + lane / quad_threads;
  const int own_pair = 2 * (lane % quad_threads);
  float samples[sample_tiles];
#pragma unroll
  for (int i = 0; i < sample_tiles; ++i) samples[i] = static_cast<float>(min(own_sample + i * tile, merge.samples - 1));

  Complex sums[sample_tiles][node_tiles][2] = {};
  const int segments = view.list.segments;
#pragma unroll 1
  for (int start = 0; start < view.list.count; start += tile) {
    const uint4 loaded = *reinterpret_cast<const uint4*>(terms.weights[start / tile][lane]);
    const std::uint32_t weights[] = {loaded.x, loaded.y, loaded.z, loaded.w};
    Complex values[2][sample_tiles];
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const AlignedEcho echo = terms.echoes[start + own_pair + k];
      const auto fetch = [&](int index) {
        const float4 parts = __ldg(reinterpret_cast<const float4*>(echo.origin + index));
        return Segment{{parts.x, parts.y}, {parts.z, parts.w}};
      };
#pragma unroll
      for (int i = 0; i < sample_tiles; ++i) values[k][i] = echo.alignment.read<is_plain>(segments, samples[i], fetch);
    }
#pragma unroll
    for (int i = 0; i < sample_tiles; ++i) {
      const std::uint32_t re = as_halves(values[0][i].re, values[1][i].re);
      const std::uint32_t im = as_halves(values[0][i].im, values[1][i].im);
#pragma unroll
      for (int j = 0; j < node_tiles; ++j) add_product(re, im, weights[j], sums[i][j]);
    }
  }

#pragma unroll
  for (int i = 0; i < sample_tiles; ++i) {
    const int sample = own_sample + i * tile;
#pragma unroll
    for (int j = 0; j < 2 * node_tiles; ++j) {
      const int node = j / 2 * tile + own_pair + j % 2;
      if (node < merge.nodes && sample < merge.samples)
        view.values[merge.first_value + node * merge.samples + sample] = sums[i][j / 2][j % 2] * unscale;
    }
  }
}

template <int node_tiles = 1>
__device__ void merge_any(const MergeView& view, const Merge& merge, const MergeTerms& terms, int first, float unscale,
                          bool is_plain) {
  if (merge.nodes <= node_tiles * tile) {
    is_plain ? merge_samples<node_tiles, true>(view, merge, terms, first, unscale)
             : merge_samples<node_tiles, false>(view, merge, terms, first, unscale);
  } else if constexpr (node_tiles < max_node_tiles) {
    merge_any<node_tiles + 1>(view, merge, terms, first, unscale, is_plain);
  }
}

__device__ void stage_weights(const MergeView& view, const Merge& merge, MergeTerms& terms) {
  const auto weight = [&](int pulse, int node) {
    return pulse < view.list.count && node < merge.nodes ? view.weights[merge.first_weight + pulse * merge.nodes + node]
                                                         : 0.F;
  };
  const int lane = threadIdx.x % warp_threads;
  for (int start = threadIdx.x / warp_threads * tile; start < view.list.count; start += merge_warps * tile) {
    const int pulse = start + 2 * (lane % quad_threads);
#pragma unroll
    for (int j = 0; j < max_node_tiles; ++j) {
      const int node = j * tile + lane / quad_threads;
      terms.weights[start / tile][lane][j] = as_halves(weight(pulse, node), weight(pulse + 1, node));
    }
  }
}

__global__ void __launch_bounds__(merge_threads, 2) merge_echoes(const __grid_constant__ MergeView view) {
  static_assert(merge_threads == max_merged_pulses);
  __shared__ MergeTerms terms;
  const Merge merge = view.merges[blockIdx.y];
  const int first = blockIdx.x * block_samples;
  const int end = min(first + block_samples, merge.samples);
  if (first >= end) return;

  int exponent = 0;
  frexpf(__uint_as_float(*view.peak), &exponent);
  const int scale_exponent = max(-100, min(peak_exponent - exponent, 100));
  const int pulse = min(static_cast<int>(threadIdx.x), view.list.count - 1);
  Alignment alignment = view.alignments[blockIdx.y * view.list.count + pulse];
  alignment.phase_factor = alignment.phase_factor * ldexpf(1, scale_exponent);
  terms.echoes[threadIdx.x] = {
      alignment, view.list.echoes + pulse * view.list.segments + (std::ptrdiff_t{alignment.segment} - rounder_bits)};
  const auto segment_at = [&](int sample) {
    return alignment.segment + static_cast<int>(static_cast<float>(sample) * alignment.segments_per_sample);
  };
  stage_weights(view, merge, terms);
  const bool is_plain = __syncthreads_and(alignment.radians_per_sample == 0 && segment_at(first) > 1 &&
                                          segment_at(end) + 2 < view.list.segments);
  for (int own = first + threadIdx.x / warp_threads * warp_samples; own < end; own += merge_warps * warp_samples)
    merge_any(view, merge, terms, own, ldexpf(1, -scale_exponent), is_plain);
}

__global__ void cut_virtual_echoes(const __grid_constant__ MergeView view) {
  const Merge& merge = view.merges[blockIdx.y];
  const int segment = blockIdx.x * blockDim.x + threadIdx.x;
  const int segments = merge.segments();
  if (segment >= segments) return;
  const Complex* const __restrict__ values = view.values + merge.first_value + segment;
  Segment* const __restrict__ echoes = view.virtual_echoes + merge.first_value + segment;
  const int samples = merge.samples;
  const int nodes = merge.nodes;
#pragma unroll 4
  for (int node = 0; node < nodes; ++node) echoes[node * segments] = Segment::through(values + node * samples);
}

__global__ void find_peak(const FindPeak step) {
  const int count = step.list.count * step.list.segments;
  float peak = 0;
  for (int i = (blockIdx.x * blockDim.x + threadIdx.x) * step.stride; i < count;
       i += gridDim.x * blockDim.x * step.stride) {
    const Segment segment = step.list.echoes[i];
    peak = fmaxf(peak,
                 fabsf(segment.middle.re) + fabsf(segment.middle.im) + fabsf(segment.rise.re) + fabsf(segment.rise.im));
  }
  peak = Team::max(peak);
  if (Team::lane() == 0) atomicMax(step.peak, __float_as_uint(peak));
}

}  // namespace

void run_on_gpu(const MergeEchoes& step, Stream& stream) {
  gpu::launch(merge_echoes, {dim3(gpu::blocks_for(step.view.max_samples, block_samples), step.merges), merge_threads},
              stream, step.view);
  constexpr int cut_threads = 128;
  gpu::launch(cut_virtual_echoes, {dim3(gpu::blocks_for(step.view.max_samples, cut_threads), step.merges), cut_threads},
              stream, step.view);
}

void run_on_gpu(const FindPeak& step, Stream& stream) {
  constexpr int blocks = 1024;
  stream.zero(step.peak, sizeof *step.peak);
  gpu::launch(find_peak, {blocks}, stream, step);
}

}  // namespace wakeline::imaging
