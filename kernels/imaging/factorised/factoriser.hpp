#pragma once

#include "kernels/imaging/factorised/merge_planner.hpp"
#include "kernels/imaging/upload.hpp"

namespace wakeline::imaging {

/// Adds one subaperture to some patches by factorised backprojection, with the direct sum where that does not serve.
/// It has one stage of merging.
class Factoriser {
 public:
  /// A patch's direct sum, and its blocks.
  struct Target {
    Backprojection direct;
    const std::vector<Block>* blocks;
  };

  /// Plans and uploads the work, but touches no pixel. `pulses` is a copy, in the host's memory, of the pulses that
  /// all the targets list. This object's earlier work must be finished, or lie before it in the stream.
  void prepare(std::span<const CompressedPulse> pulses, std::span<const Target> targets, double top_frequency,
               double accuracy_db, Stream& stream);

  /// Adds the pulses to one of the targets.
  void add(std::size_t target, Stream& stream) const;

  /// How many pixels of the prepared targets take merged pulses.
  std::size_t merged_pixels() const { return merged_pixels_; }

 private:
  /// Some blocks of one target that lie at about one range, so that their merges find the pulses in the cache. The
  /// bands take turns with the memory for virtual echoes.
  struct Band {
    std::size_t target;
    Backprojection projection;
    std::vector<PlannedMerge> planned;
    /// These take the direct sum. A band with neither these nor merges is a whole target that takes it.
    std::vector<Patch> direct;
    std::size_t first_merge = 0;
    int max_samples = 0;
  };

  void cut_bands(std::size_t target, const Target& whole, const Subaperture& subaperture, const MergePlanner& planner);
  void place_merges(const Subaperture& subaperture, const NodeSets& nodes, Stream& stream);
  void list_cells(Stream& stream);

  std::optional<NodeSets> nodes_;
  std::vector<Band> bands_;
  std::size_t merged_pixels_ = 0;
  MergeView view_{};
  Upload<Merge> merges_;
  Upload<Antennas> node_antennas_;
  Upload<float> weights_;
  Upload<Cell> cells_;
  Buffer<Alignment> alignments_;
  Buffer<Complex> values_;
  Buffer<std::uint32_t> peak_;
  Buffer<CompressedPulse> virtual_pulses_;
  Buffer<Segment> virtual_echoes_;
};

}  // namespace wakeline::imaging
