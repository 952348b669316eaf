#include "kernels/imaging/factorised/merge_planner.hpp"

#include <algorithm>

namespace wakeline::imaging {
namespace {

// The error's power is divided among three causes. The last two are judged at a block's worst corner.
constexpr double resampling_fraction = 0.5;
constexpr double interpolation_fraction = 0.3;
constexpr double unsteadiness_fraction = 0.2;

/// Nearer than this many of a block's radii, its corners do not stand for its inside.
constexpr double min_range_radii = 4;
/// A virtual echo reaches this many samples past the block on either side, so that every tile can take the cubic.
constexpr int margin_samples = 4;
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
constexpr Costs cpu_costs{0.8, 0.115, 2, 1, 4};
constexpr Costs gpu_costs{1.6, 0.005, 8, 1.5, 6};

/// Returns the longest step, in segments, at which a line through an echo's values stays within the error.
///
/// The echo is itself a chain of straight segments. A step h that is shorter than those misses only their joints, with
/// an error power of curvature² · h³ / 90. A longer one also cuts across the smooth curve.
double resampling_step(double curvature, double error_power) {
  const double allowed = error_power / (curvature * curvature);
  return allowed < 1.0 / 90 ? std::cbrt(90 * allowed) : std::pow(120 * (allowed - 1.0 / 360), 0.25);
}

/// Returns the error of interpolating exp(i·c·u) from Chebyshev nodes. It is twice Bessel's function of their number,
/// here in Debye's form.
double interpolation_error(int nodes, double c) {
  if (c >= nodes) return 2;
  const double ratio = std::max(c / nodes, 1e-9);
  const double root = std::sqrt(1 - ratio * ratio);
  return std::min(
      2.0, 2 * std::exp(nodes * (root - std::log((1 + root) / ratio))) / std::sqrt(2 * geometry::pi * nodes * root));
}

}  // namespace

MergePlanner::MergePlanner(const Subaperture& subaperture, int segments, const Illumination& illumination,
                           const EchoShape& shape, double accuracy_db, Backend backend)
    : subaperture_(subaperture),
      segments_(segments),
      illumination_(illumination),
      shape_(shape),
      backend_(backend),
      error_power_(std::pow(10, -accuracy_db / 10) - (backend == Backend::cuda ? half_rounding_power : 0)),
      step_m_(resampling_step(shape.curvature, resampling_fraction * error_power_) /
              subaperture.middle().segments_per_m),
      top_radians_per_m_(
          2 * geometry::pi *
          (std::abs(subaperture.middle().turns_per_m) + shape.band / 2 * subaperture.middle().segments_per_m)),
      probes_{subaperture.at(-1), subaperture.at(-0.5), subaperture.at(0), subaperture.at(0.5), subaperture.at(1)} {}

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
  if (!(error_rad * error_rad < unsteadiness_fraction * error_power_)) return std::nullopt;

  std::array<double, 5> centre_paths_m{};
  std::ranges::transform(probes_, centre_paths_m.begin(),
                         [&](const Antennas& probe) { return probe.path_m(block.sphere.centre); });
  for (const Vec3& corner : block.corners) {
    std::array<double, 4> slopes_m{};
    double before_m = 0;
    for (std::size_t i = 0; i < probes_.size(); ++i) {
      const double difference_m = probes_[i].path_m(corner) - centre_paths_m[i];
      spread.low_m = std::min(spread.low_m, difference_m);
      spread.high_m = std::max(spread.high_m, difference_m);
      if (i > 0) slopes_m[i - 1] = 2 * (difference_m - before_m);
      before_m = difference_m;
    }
    const auto [low, high] = std::ranges::minmax(slopes_m);
    spread.slope_m = std::max({spread.slope_m, -low, high});
    spread.bend_m = std::max(spread.bend_m, high - low);
  }
  // The nearest point may lie between the corners.
  spread.low_m -= radius_m * radius_m / range_m;
  return spread;
}

std::optional<int> MergePlanner::nodes_for(const Spread& spread, double scale) const {
  const auto bandwidth = [&](double radians_per_m) {
    const double bend_rad = radians_per_m * spread.bend_m * scale;
    // A chirp spreads past its highest frequency.
    return radians_per_m * spread.slope_m * scale + bend_rad / 2 + std::sqrt(bend_rad) + spread.taper_rad;
  };
  // The joints of an echo's segments add images of its spectrum, a cycle a segment away. The direct sum has them too.
  // Only the upper one, and only in the block's outer parts, needs more nodes than the echo.
  const double image_power = shape_.curvature * shape_.curvature / 720 / 4;
  const double own = bandwidth(top_radians_per_m_);
  const double imaged = bandwidth(top_radians_per_m_ + 2 * geometry::pi * subaperture_.middle().segments_per_m);
  for (int nodes = min_nodes; nodes <= max_nodes; nodes += node_multiple) {
    const double error = interpolation_error(nodes, own);
    const double image_error = interpolation_error(nodes, imaged);
    if (error * error + image_power * image_error * image_error < interpolation_fraction * error_power_) return nodes;
  }
  return std::nullopt;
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
