#pragma once

#include "kernels/imaging/backprojection.hpp"
#include "kernels/imaging/factorised/nodes.hpp"
#include "kernels/imaging/pixel.hpp"

/// The steps that merge a subaperture's pulses into a few virtual ones, for each of some blocks of pixels.
namespace wakeline::imaging {

inline constexpr int max_merged_pulses = 256;

/// How to merge the pulses for one block. A virtual echo has `samples` values, at evenly spaced paths.
struct Merge {
  Vec3 centre;
  double first_m;  ///< The path of the first value, less the path by way of the centre.
  double step_m;
  int samples;
  int nodes;
  int first_node;    ///< The index of the first node's antennas.
  int first_weight;  ///< The index of the first pulse's weights.
  int first_pulse;   ///< The index of the first virtual pulse.
  int first_value;   ///< The index of the first virtual echo's values, and of its segments.

  /// The first and the last few values only shape the segments between the others.
  WAKELINE_HOST_DEVICE int segments() const { return samples - (2 * Segment::reach - 1); }
};

/// Returns by how much a point's echo peaks short of its path.
WAKELINE_HOST_DEVICE double coupled_m(const Antennas& antennas, const Vec3& point) {
  return dot(antennas.coupling_m, unit(point - antennas.tx));
}

/// Where one pulse's echo is read for one block.
struct alignas(8) Alignment {
  float start;  ///< The first value's position, in segments from the middle of `segment`.
  float segments_per_sample;
  Complex phase_factor;
  int segment;
  float radians_per_sample;  ///< This is not zero if the pulse's carrier differs from the virtual pulses'.

  /// Returns the aligned echo at a sample. `is_plain` promises that it lies in the echo, and that the carriers agree.
  /// `fetch` gives a segment by its index less `segment`, with `rounder_bits` added.
  template <bool is_plain, class Fetch>
  WAKELINE_HOST_DEVICE Complex read(int segments, float sample, Fetch fetch) const {
    const float position = start + sample * segments_per_sample;
    const float rounded = position + rounder;
    const int bits = __builtin_bit_cast(int, rounded);
    const int index = segment + (bits - rounder_bits);
    if (!is_plain && (index < 0 || index >= segments)) return {};
    const Segment whole = fetch(bits);
    const Complex value = whole.at(position - (rounded - rounder)) * phase_factor;
    return is_plain || radians_per_sample == 0 ? value : value * phasor_of_radians(sample * radians_per_sample);
  }
};

/// What the steps share. All pointers are to the back end's memory.
struct MergeView {
  PulseList list;
  double turns_per_m;  ///< The virtual pulses' carrier.
  const Merge* merges;
  const Antennas* node_antennas;
  const float* weights;
  Alignment* alignments;      ///< [merge][pulse]
  Complex* values;            ///< [merge][node][sample]
  const std::uint32_t* peak;  ///< The bits of about the largest value of the echoes. Only a GPU needs it.
  CompressedPulse* virtual_pulses;
  Segment* virtual_echoes;
  int max_samples;
};

/// Runs for each merge and pulse. The first few of each merge also make its virtual pulses.
struct AlignPulses {
  MergeView view;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Merge& merge = view.merges[index / view.list.count];
    const int own = index % view.list.count;
    const CompressedPulse& pulse = view.list.pulses[own];
    const double beyond_m = pulse.antennas.path_m(merge.centre) + merge.first_m - pulse.first_m;
    // Far outside the echo the position does not matter, and it must fit an integer.
    const double position =
        geometry::clamp_abs((beyond_m - coupled_m(pulse.antennas, merge.centre)) * pulse.segments_per_m, 1e9);
    view.alignments[index] = {
        static_cast<float>(position - std::floor(position) - 0.5),
        static_cast<float>(merge.step_m * pulse.segments_per_m),
        phasor_of_turns(beyond_m * pulse.turns_per_m + pulse.first_turns), static_cast<int>(std::floor(position)),
        static_cast<float>(2 * geometry::pi * merge.step_m * (pulse.turns_per_m - view.turns_per_m))};
    if (own >= merge.nodes) return;
    const Antennas& antennas = view.node_antennas[merge.first_node + own];
    const double lead_m = (Segment::reach - 1) * merge.step_m;
    view.virtual_pulses[merge.first_pulse + own] = {antennas, antennas.path_m(merge.centre) + merge.first_m + lead_m,
                                                    1 / merge.step_m, view.turns_per_m,
                                                    fraction(lead_m * view.turns_per_m)};
    CompressedPulse& merged = view.virtual_pulses[merge.first_pulse + own];
    merged.first_m -= coupled_m(antennas, merge.centre);
    merged.first_turns -= coupled_m(antennas, merge.centre) * view.turns_per_m;
  }
};

/// A step that makes the virtual echoes of some merges, once their pulses are aligned.
struct MergeEchoes {
  MergeView view;
  int merges;
};

void run_on_cpu(const MergeEchoes& step);
void run_on_gpu(const MergeEchoes& step, Stream& stream);

/// A GPU merges on its tensor cores, and rounding the factors to halves adds this error power.
inline constexpr double half_rounding_power = 1e-7;

/// A step that finds the largest part of every so many segments, by which a GPU scales them into the range of halves.
struct FindPeak {
  PulseList list;
  int stride;
  std::uint32_t* peak;
};

inline void run_on_cpu(const FindPeak& /*step*/) {}
void run_on_gpu(const FindPeak& step, Stream& stream);

}  // namespace wakeline::imaging
