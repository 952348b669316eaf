#include "kernels/imaging/factorised/merge.hpp"

#include "common/compute/each.hpp"

namespace wakeline::imaging {
namespace {

/// Runs for each merge and each of `max_samples`, and gives that value of every virtual echo.
struct MergePulses {
  MergeView view;

  template <int nodes>
  WAKELINE_HOST_DEVICE void sum(const Merge& merge, const Alignment* alignments, int sample) const {
    const float* weights = view.weights + merge.first_weight;
    std::array<float, nodes> re{};
    std::array<float, nodes> im{};
    const Segment* echo = view.list.echoes;
    for (int pulse = 0; pulse < view.list.count; ++pulse, echo += view.list.segments, weights += nodes) {
      const Alignment& alignment = alignments[pulse];
      const Complex value = alignment.read<false>(
          view.list.segments, static_cast<float>(sample),
          [&](int bits) WAKELINE_INLINED { return echo[alignment.segment + (bits - rounder_bits)]; });
      for (int node = 0; node < nodes; ++node) {
        re[node] += value.re * weights[node];
        im[node] += value.im * weights[node];
      }
    }
    for (int node = 0; node < nodes; ++node)
      view.values[merge.first_value + node * merge.samples + sample] = {re[node], im[node]};
  }

  /// The sums stay in registers only if their number is known when compiling.
  template <int nodes = min_nodes>
  WAKELINE_HOST_DEVICE void sum_any(const Merge& merge, const Alignment* alignments, int sample) const {
    if (merge.nodes == nodes) return sum<nodes>(merge, alignments, sample);
    if constexpr (nodes < max_nodes) sum_any<nodes + node_multiple>(merge, alignments, sample);
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const std::ptrdiff_t own = index / view.max_samples;
    const int sample = index % view.max_samples;
    if (sample < view.merges[own].samples) sum_any(view.merges[own], view.alignments + own * view.list.count, sample);
  }
};

/// Runs for each merge and each of `max_samples`.
struct CutMergedSegments {
  MergeView view;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Merge& merge = view.merges[index / view.max_samples];
    const int segment = index % view.max_samples;
    for (int node = 0; node < merge.nodes && segment + 1 < merge.samples; ++node) {
      const Complex* const values = &view.values[merge.first_value + node * merge.samples + segment];
      view.store(merge, node, segment, values[0], values[1]);
    }
  }
};

}  // namespace

void run_on_cpu(const MergeEchoes& step) {
  run_on_cpu(Each<MergePulses>{{step.view}, step.merges * step.view.max_samples});
  run_on_cpu(Each<CutMergedSegments>{{step.view}, step.merges * step.view.max_samples});
}

}  // namespace wakeline::imaging
