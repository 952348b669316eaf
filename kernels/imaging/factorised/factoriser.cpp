#include "kernels/imaging/factorised/factoriser.hpp"

#include <map>
#include <utility>

#include "common/compute/each.hpp"
#include "common/compute/threads.hpp"

namespace wakeline::imaging {
namespace {

/// A band's virtual echoes have at most so many segments, which is 128 MiB, and its merges fill a large GPU.
constexpr int max_band_values = 1 << 23;
/// This bounds the memory for the merges' alignments.
constexpr std::size_t max_band_merges = 1024;

}  // namespace

void Factoriser::prepare(std::span<const CompressedPulse> pulses, std::span<const Target> targets, double top_frequency,
                         double accuracy_db, Stream& stream) {
  bands_.clear();
  merged_pixels_ = 0;
  if (targets.empty()) return;
  const Backprojection& direct = targets[0].direct;
  const Subaperture subaperture(pulses);
  const ErrorBudget budget(top_frequency, accuracy_db, stream.backend());
  if (!nodes_ || nodes_->error_power() != budget.interpolation) nodes_.emplace(budget.interpolation);
  const MergePlanner planner(subaperture, direct.list.segments, direct.illumination, top_frequency, budget, *nodes_,
                             stream.backend());
  view_ = {direct.list, subaperture.middle().turns_per_m};
  for (std::size_t target = 0; target < targets.size(); ++target)
    cut_bands(target, targets[target], subaperture, planner);
  if (merged_pixels_ == 0) return;
  place_merges(subaperture, *nodes_, stream);
  list_cells(stream);
  // Two readings for each cycle of the band come near an echo's peak.
  const FindPeak find_peak{direct.list, std::max(1, static_cast<int>(0.25 / top_frequency)),
                           peak_.at_least(working_memory(stream.backend()), 1)};
  stream.run(find_peak);
  view_.peak = find_peak.peak;
}

void Factoriser::cut_bands(std::size_t target, const Target& whole, const Subaperture& subaperture,
                           const MergePlanner& planner) {
  const std::vector<Block>& blocks = *whole.blocks;
  std::vector<BlockPlan> plans(subaperture.can_merge() ? blocks.size() : 0);
  // All threads would wait for the one that shares its core with another process, and the GPU with them.
  constexpr std::size_t blocks_per_run = 32;
  in_runs(plans.size(), blocks_per_run, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) planner.plan(blocks[i], plans[i]);
  });
  std::vector<std::pair<double, PlannedMerge>> by_range;
  Band rest{target, whole.direct};
  for (const BlockPlan& plan : plans) {
    for (const PlannedMerge& own : plan.merges)
      by_range.emplace_back(subaperture.middle().antennas.path_m(own.merge.centre), own);
    rest.direct.insert(rest.direct.end(), plan.direct.begin(), plan.direct.end());
  }
  if (by_range.empty()) rest.direct.clear();
  if (by_range.empty() || !rest.direct.empty()) bands_.push_back(std::move(rest));

  std::ranges::sort(by_range, {}, &std::pair<double, PlannedMerge>::first);
  int values = max_band_values;
  for (const auto& [path_m, own] : by_range) {
    const int own_values = own.merge.nodes * own.merge.samples;
    if (values + own_values > max_band_values || bands_.back().planned.size() == max_band_merges) {
      bands_.push_back({target, whole.direct});
      values = 0;
    }
    bands_.back().planned.push_back(own);
    values += own_values;
    merged_pixels_ += own.pixels.pixels();
  }
}

void Factoriser::place_merges(const Subaperture& subaperture, const NodeSets& nodes, Stream& stream) {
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
      if (is_new) subaperture.add_nodes(nodes, merge.nodes, antennas, weights);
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
  view_.merges = merges_.send(merges, stream);
  view_.node_antennas = node_antennas_.send(antennas, stream);
  view_.weights = weights_.send(weights, stream);
  view_.alignments = alignments_.at_least(memory, max_merges * view_.list.count);
  view_.values = values_.at_least(memory, max_values);
  view_.virtual_pulses = virtual_pulses_.at_least(memory, max_merges * max_nodes);
  view_.virtual_echoes = virtual_echoes_.at_least(memory, max_values);
}

void Factoriser::list_cells(Stream& stream) {
  std::vector<Cell> cells;
  const auto add = [&](const Patch& pixels, const PulseList& list) {
    for (int row = pixels.row; row < pixels.row + pixels.rows; row += cell_side) {
      for (int column = pixels.column; column < pixels.column + pixels.columns; column += cell_side)
        cells.push_back({column, row, list});
    }
  };
  for (Band& band : bands_) {
    const std::size_t first = cells.size();
    for (const Patch& pixels : band.direct) add(pixels, view_.list);
    for (const auto& [pixels, merge] : band.planned)
      add(pixels, {view_.virtual_pulses + merge.first_pulse, view_.virtual_echoes + merge.first_value, merge.nodes,
                   merge.segments()});
    band.projection.cell_count = static_cast<int>(cells.size() - first);
  }
  const Cell* uploaded = cells_.send(cells, stream);
  for (Band& band : bands_) {
    if (band.projection.cell_count > 0) band.projection.cells = uploaded;
    uploaded += band.projection.cell_count;
  }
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
