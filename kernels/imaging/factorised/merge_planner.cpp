#include "kernels/imaging/factorised/merge_planner.hpp"

#include <algorithm>

namespace wakeline::imaging {
namespace {

/// Nearer than this many of a block's radii, its corners do not stand for its inside.
constexpr double min_range_radii = 4;
/// A virtual echo reaches this many samples past the block on either side, so that every tile can take the cubic.
constexpr int margin_samples = 4 + Segment::reach - 1;
/// Merging must cost at most this fraction of the direct sum, since the costs are estimates.
constexpr double max_cost_fraction = 0.8;
/// This bounds the memory for virtual echoes.
constexpr double max_values_per_pixel = 4;

/// The times of the parts of the work, in pixel-pulse pairs of the direct sum.
struct Costs {
  double read;   ///< Reading one pulse for one sample.
  double node;   ///< Adding that to one node.
  double value;  ///< Writing one value of a virtual echo, and fetching it again.
  double pair;   ///< Adding one virtual pulse to one pixel.
  double pixel;  ///< Loading and storing a pixel.
};
constexpr Costs cpu_costs{1.5, 0.115, 3, 1, 4};
constexpr Costs gpu_costs{6, 0.005, 12, 1.2, 6};

/// Returns how far a virtual echo's band reaches from its carrier, in radians a metre. Pulses with other carriers
/// widen it.
double half_band_of(const Subaperture& subaperture, double top_frequency) {
  return 2 * geometry::pi *
         (top_frequency * subaperture.max_segments_per_m() + subaperture.carrier_deviation_turns_per_m());
}

}  // namespace

ErrorBudget::ErrorBudget(double top_frequency, double accuracy_db, Backend backend) {
  // The floats of the two sums, and the few bits of their segments' bends, differ by about this.
  constexpr double float_rounding_power = 3e-9;
  // The error of the echoes' segments counts twice: the direct sum has it, and merging folds it into the band.
  const double left = std::pow(10, -accuracy_db / 10) - 2 * segment_error_power(2 * geometry::pi * top_frequency) -
                      float_rounding_power - (backend == Backend::cuda ? half_rounding_power : 0);
  // An image may hold nothing but the side lobes of a point, which come from the band's edges.
  resampling = 0.6 * left;
  // The nodes' error comes from points just outside a block, which may be far brighter than those in the image.
  interpolation = 0.04 * left;
  unsteadiness = 0.2 * left;
}

MergePlanner::MergePlanner(const Subaperture& subaperture, int segments, const Illumination& illumination,
                           double top_frequency, const ErrorBudget& budget, const NodeSets& nodes, Backend backend)
    : subaperture_(subaperture),
      segments_(segments),
      illumination_(illumination),
      nodes_(nodes),
      backend_(backend),
      max_unsteadiness_power_(budget.unsteadiness),
      step_m_(segment_radians_for(budget.resampling) / half_band_of(subaperture, top_frequency)),
      top_radians_per_m_(2 * geometry::pi * std::abs(subaperture.middle().turns_per_m) +
                         half_band_of(subaperture, top_frequency)),
      probes_{subaperture.at(-1), subaperture.at(-0.5), subaperture.at(0), subaperture.at(0.5), subaperture.at(1)} {}

/// An echo ends sharply, which the few samples of a virtual echo could not follow.
bool MergePlanner::is_within_echoes(const Spread& spread, const std::array<double, 5>& centre_paths_m) const {
  std::array<double, 5> offsets_m{};
  double sag_m = 0;
  for (std::size_t i = 0; i < offsets_m.size(); ++i) {
    offsets_m[i] = centre_paths_m[i] - subaperture_.first_m(static_cast<double>(i) / 2 - 1);
    if (i > 1) sag_m = std::max(sag_m, std::abs(offsets_m[i] - 2 * offsets_m[i - 1] + offsets_m[i - 2]) / 4);
  }
  // No pulse is further from the fit than the root of their number times the root mean square.
  const double unsteady_m =
      2 * std::sqrt(static_cast<double>(subaperture_.pulses().size())) * subaperture_.residual().position_m;
  const double margin_m = sag_m + unsteady_m + subaperture_.first_deviation_m() + Segment::reach * step_m_ +
                          1 / subaperture_.middle().segments_per_m;
  const auto [low_m, high_m] = std::ranges::minmax(offsets_m);
  return low_m + spread.low_m > margin_m &&
         high_m + spread.high_m + margin_m < segments_ / subaperture_.max_segments_per_m();
}

bool MergePlanner::is_wholly_lit(const Block& block, double range_m) const {
  const Beam& beam = illumination_.beam;
  if (!beam.exists()) return true;
  // A cone that is wider than a half space is not convex.
  if (!beam.has_dwell() && beam.edge_cosine < 0) return false;
  const Subaperture::Deviation& reach = subaperture_.reach();
  const double radius_m = block.sphere.radius_m;
  const double moved_m = beam.has_dwell() ? reach.time_s / beam.dwell_slope_s_per_m
                                          : reach.position_m + (range_m + 2 * radius_m) * reach.direction_rad;
  return std::ranges::all_of(block.corners, [&](const Vec3& corner) {
    return illumination_.near(corner).depth_m(corner, probes_[2]) > moved_m + radius_m * radius_m / range_m;
  });
}

std::optional<MergePlanner::Spread> MergePlanner::spread_over(const Block& block) const {
  const auto& [centre, radius_m] = block.sphere;
  const Subaperture::Deviation& reach = subaperture_.reach();
  const Subaperture::Deviation& residual = subaperture_.residual();
  const double out_m = length(centre - probes_[2].tx);
  const double range_m = std::min(out_m, length(centre - probes_[2].rx)) - radius_m - reach.position_m;
  if (!(range_m > min_range_radii * radius_m) || !is_wholly_lit(block, out_m)) return std::nullopt;

  Spread spread;
  double error_rad =
      top_radians_per_m_ * 2 * (residual.position_m + residual.drift * probes_[2].path_m(centre)) * radius_m / range_m;
  if (const Beam beam = illumination_.near(centre); !beam.taper.is_flat()) {
    const auto in_half_widths = [&](const Subaperture::Deviation& deviation) {
      if (beam.has_dwell()) return deviation.time_s / beam.half_dwell(centre);
      return (deviation.direction_rad + deviation.position_m / range_m) /
             (beam.is_fan() ? beam.along_sine : beam.edge_sine);
    };
    // A taper's cosines have up to two cycles over the beam, apart from a small third.
    spread.taper_rad = 2 * geometry::pi * in_half_widths(reach);
    error_rad += geometry::pi * in_half_widths(residual);
  }
  if (!(error_rad * error_rad < max_unsteadiness_power_)) return std::nullopt;

  std::array<double, 5> centre_paths_m{};
  std::ranges::transform(probes_, centre_paths_m.begin(),
                         [&](const Antennas& probe) { return probe.path_m(block.sphere.centre); });
  for (const Vec3& corner : block.corners) {
    std::array<double, 4> slopes_m{};
    double before_m = 0;
    for (std::size_t i = 0; i < probes_.size(); ++i) {
      const double difference_m = probes_[i].path_m(corner) - centre_paths_m[i];
      const double peak_m = difference_m - coupled_m(probes_[i], corner) + coupled_m(probes_[i], centre);
      spread.low_m = std::min(spread.low_m, peak_m);
      spread.high_m = std::max(spread.high_m, peak_m);
      if (i > 0) slopes_m[i - 1] = 2 * (difference_m - before_m);
      before_m = difference_m;
    }
    const auto [low, high] = std::ranges::minmax(slopes_m);
    spread.slope_m = std::max({spread.slope_m, -low, high});
    spread.bend_m = std::max(spread.bend_m, high - low);
  }
  // The nearest point may lie between the corners.
  spread.low_m -= radius_m * radius_m / range_m;
  if (!is_within_echoes(spread, centre_paths_m)) return std::nullopt;
  return spread;
}

std::optional<int> MergePlanner::nodes_for(const Spread& spread, double scale) const {
  const double bend_rad = top_radians_per_m_ * spread.bend_m * scale;
  // A chirp spreads past its highest frequency.
  return nodes_.count_for(top_radians_per_m_ * spread.slope_m * scale + bend_rad / 2 + std::sqrt(bend_rad) +
                          spread.taper_rad);
}

int MergePlanner::samples_for(const Spread& spread, double scale) const {
  return static_cast<int>(std::min(1e8, (spread.high_m - spread.low_m) * scale / step_m_)) + 2 * margin_samples + 2;
}

double MergePlanner::cost(const Block& block, const Spread& spread, double scale) const {
  const Costs& costs = backend_ == Backend::cuda ? gpu_costs : cpu_costs;
  const std::optional<int> nodes = nodes_for(spread, scale);
  const auto pixels = static_cast<double>(block.pixels.pixels());
  const auto pulses = static_cast<double>(subaperture_.pulses().size());
  const double samples = samples_for(spread, scale) / (scale * scale);
  if (!nodes || *nodes * samples > max_values_per_pixel * pixels) return geometry::unlimited;
  return pixels * (*nodes * costs.pair + costs.pixel) +
         samples * (pulses * (costs.read + costs.node * *nodes) + costs.value * *nodes);
}

// NOLINTNEXTLINE(misc-no-recursion): there are three levels.
void MergePlanner::plan(const Block& block, BlockPlan& work) const {
  const Beam beam = illumination_.near(block.sphere.centre);
  const std::span<const CompressedPulse> pulses = subaperture_.pulses();
  const auto sees = [&](const CompressedPulse& pulse) { return may_see(pulse, segments_, beam, block.sphere); };
  if (!sees(subaperture_.middle()) && !sees(pulses.front()) && !sees(pulses.back()))
    return work.direct.push_back(block.pixels);

  if (const std::optional<Spread> spread = spread_over(block)) {
    const double own_cost = cost(block, *spread, 1);
    const double direct_cost = static_cast<double>(block.pixels.pixels()) * static_cast<double>(pulses.size());
    if (own_cost < max_cost_fraction * direct_cost &&
        (block.quarters.empty() || own_cost <= cost(block, *spread, 0.5))) {
      work.merges.push_back({block.pixels,
                             {block.sphere.centre, spread->low_m - margin_samples * step_m_, step_m_,
                              samples_for(*spread, 1), nodes_for(*spread, 1).value_or(0)}});
      return;
    }
  }
  if (block.quarters.empty()) work.direct.push_back(block.pixels);
  for (const Block& quarter : block.quarters) plan(quarter, work);
}

}  // namespace wakeline::imaging
