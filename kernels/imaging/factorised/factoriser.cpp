#include "kernels/imaging/factorised/factoriser.hpp"

#include <map>
#include <utility>

#include "common/compute/each.hpp"

namespace wakeline::imaging {

void Factoriser::prepare(std::span<const CompressedPulse> pulses, std::span<const Target> targets,
                         const EchoShape& shape, double accuracy_db, Stream& stream) {
  bands_.clear();
  merged_pixels_ = 0;
  if (targets.empty()) return;
  const Backprojection& direct = targets[0].direct;
  const Subaperture subaperture(pulses);
  const MergePlanner planner(subaperture, direct.list.segments, direct.illumination, shape, accuracy_db, stream.backend());
  view_ = {direct.list, subaperture.middle().turns_per_m};
  cut_bands(targets, subaperture.can_merge() ? &planner : nullptr);
  if (merged_pixels_ == 0) return;
  place_merges(subaperture, stream);
  list_cells(stream);
  // Two readings for each cycle of the band come near an echo's peak.
  const FindPeak find_peak{direct.list, std::max(1, static_cast<int>(0.5 / shape.band)),
                           peak_.at_least(working_memory(stream.backend()), 1)};
  stream.run(find_peak);
  view_.peak = find_peak.peak;
}

void Factoriser::cut_bands(std::span<const Target> targets, const MergePlanner* planner) {
  for (std::size_t target = 0; target < targets.size(); ++target) {
    const Backprojection& direct = targets[target].direct;
    const std::vector<Block>& blocks = *targets[target].blocks;
    std::vector<std::vector<PlannedMerge>> planned(blocks.size());
    if (planner != nullptr) {
#pragma omp parallel for if (blocks.size() > 16)
      for (std::size_t i = 0; i < blocks.size(); ++i) planner->plan(blocks[i], planned[i]);
    }
    if (std::ranges::all_of(planned, &std::vector<PlannedMerge>::empty)) {
      bands_.push_back({target, direct});
      continue;
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const Patch& pixels = blocks[i].pixels;
      if (pixels.column == 0) bands_.push_back({target, direct.of_rows(pixels.row, pixels.rows)});
      for (PlannedMerge& own : planned[i]) {
        own.pixels.row -= pixels.row;
        merged_pixels_ += own.pixels.pixels();
        bands_.back().planned.push_back(own);
      }
    }
  }
}

void Factoriser::place_merges(const Subaperture& subaperture, Stream& stream) {
  std::vector<Merge> merges;
  std::vector<Antennas> antennas;
  std::vector<float> weights;
  std::map<int, std::array<int, 2>> node_tables;
  std::size_t max_merges = 0;
  int max_values = 0;
  for (Band& band : bands_) {
    band.first_merge = merges.size();
    int pulses = 0;
    int values = 0;
    for (auto& [pixels, merge] : band.planned) {
      const auto [table, is_new] = node_tables.try_emplace(
          merge.nodes, std::array{static_cast<int>(antennas.size()), static_cast<int>(weights.size())});
      if (is_new) subaperture.add_nodes(merge.nodes, antennas, weights);
      merge.first_node = table->second[0];
      merge.first_weight = table->second[1];
      merge.first_pulse = std::exchange(pulses, pulses + merge.nodes);
      merge.first_value = std::exchange(values, values + merge.nodes * merge.samples);
      band.max_samples = std::max(band.max_samples, merge.samples);
      merges.push_back(merge);
    }
    max_merges = std::max(max_merges, band.planned.size());
    max_values = std::max(max_values, values);
  }
  const Memory memory = working_memory(stream.backend());
  view_.merges = merges_.stage_and_send(merges, stream);
  view_.node_antennas = node_antennas_.stage_and_send(antennas, stream);
  view_.weights = weights_.stage_and_send(weights, stream);
  view_.alignments = alignments_.at_least(memory, max_merges * view_.list.count);
  if (stream.backend() == Backend::cpu) view_.values = values_.at_least(memory, max_values);
  view_.virtual_pulses = virtual_pulses_.at_least(memory, max_merges * max_nodes);
  view_.virtual_echoes = virtual_echoes_.at_least(memory, max_values);
}

void Factoriser::list_cells(Stream& stream) {
  std::vector<PulseList> lists;
  std::vector<std::size_t> firsts;
  for (const Band& band : bands_) {
    const std::size_t first = firsts.emplace_back(lists.size());
    const std::size_t across = cells_in(band.projection.columns);
    lists.resize(first + across * cells_in(band.projection.rows), view_.list);
    for (const auto& [pixels, merge] : band.planned) {
      for (int row = pixels.row / cell_side; row < cells_in(pixels.row + pixels.rows); ++row) {
        for (int column = pixels.column / cell_side; column < cells_in(pixels.column + pixels.columns); ++column) {
          lists[first + row * across + column] = {view_.virtual_pulses + merge.first_pulse,
                                                  view_.virtual_echoes + merge.first_value, merge.nodes,
                                                  merge.samples - 1};
        }
      }
    }
  }
  const PulseList* const uploaded = cell_lists_.stage_and_send(lists, stream);
  for (std::size_t i = 0; i < bands_.size(); ++i) bands_[i].projection.cell_lists = uploaded + firsts[i];
}

void Factoriser::add(std::size_t target, Stream& stream) const {
  for (const Band& band : bands_) {
    if (band.target != target) continue;
    if (const auto merges = static_cast<int>(band.planned.size()); merges > 0) {
      MergeView view = view_;
      view.merges += band.first_merge;
      view.max_samples = band.max_samples;
      stream.run(Each<AlignPulses>{{view}, merges * view.list.count});
      stream.run(MergeEchoes{view, merges});
    }
    stream.run(band.projection);
  }
}

}  // namespace wakeline::imaging
