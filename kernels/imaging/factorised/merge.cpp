#include "kernels/imaging/factorised/merge.hpp"

#include "common/compute/each.hpp"

namespace wakeline::imaging {
namespace {

/// Left to itself, the compiler would pair each node's real and imaginary part, and not neighbouring nodes.
struct NodeFloats {
  using Vector [[gnu::vector_size(node_multiple * sizeof(float))]] = float;
  Vector of_node;
};

/// Runs for each merge and each of `max_samples`, and gives that value of every virtual echo.
struct MergePulses {
  MergeView view;

  template <int nodes>
  WAKELINE_HOST_DEVICE void sum(const Merge& merge, const Alignment* alignments, int sample) const {
    constexpr int vectors = nodes / node_multiple;
    const auto* weights = reinterpret_cast<const NodeFloats*>(view.weights + merge.first_weight);
    std::array<NodeFloats, vectors> re{};
    std::array<NodeFloats, vectors> im{};
    const Segment* echo = view.list.echoes;
    for (int pulse = 0; pulse < view.list.count; ++pulse, echo += view.list.segments, weights += vectors) {
      const Alignment& alignment = alignments[pulse];
      const Complex value = alignment.read<false>(
          view.list.segments, static_cast<float>(sample),
          [&](int bits) WAKELINE_INLINED { return echo[alignment.segment + (bits - rounder_bits)]; });
      for (int i = 0; i < vectors; ++i) {
        re[i].of_node += value.re * weights[i].of_node;
        im[i].of_node += value.im * weights[i].of_node;
      }
    }
    for (int node = 0; node < nodes; ++node)
      view.values[merge.first_value + node * merge.samples + sample] = {
          re[node / node_multiple].of_node[node % node_multiple],
          im[node / node_multiple].of_node[node % node_multiple]};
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

}  // namespace

void run_on_cpu(const MergeEchoes& step) {
  run_on_cpu(Each<MergePulses>{{step.view}, step.merges * step.view.max_samples});
#pragma omp parallel for collapse(2) schedule(static, 1)
  for (int own = 0; own < step.merges; ++own) {
    for (int node = 0; node < max_nodes; ++node) {
      const Merge& merge = step.view.merges[own];
      if (node >= merge.nodes) continue;
      cut_segments(&step.view.values[merge.first_value + node * merge.samples], merge.segments(),
                   &step.view.virtual_echoes[merge.first_value + node * merge.segments()]);
    }
  }
}

}  // namespace wakeline::imaging
