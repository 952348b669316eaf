#pragma once

#include <optional>

#include "kernels/imaging/factorised/blocks.hpp"
#include "kernels/imaging/factorised/merge.hpp"
#include "kernels/imaging/factorised/subaperture.hpp"

namespace wakeline::imaging {

/// How the error's power is divided among its causes, relative to the signal's. Where the rounding and the echoes'
/// own segments leave nothing, no part is positive.
struct ErrorBudget {
  /// `top_frequency` is the highest in an echo, in cycles a segment.
  ErrorBudget(double top_frequency, double accuracy_db, Backend backend);

  double resampling;     ///< The segments of the virtual echoes may add this, at the band's edges.
  double interpolation;  ///< The nodes may add this, for the worst pulse.
  double unsteadiness;   ///< The antennas' distances from their fit may add this, at a block's worst corner.
};

/// A merge whose indices are still to be set, and the pixels that it is for.
struct PlannedMerge {
  Patch pixels;
  Merge merge;
};

/// How each part of a block takes the pulses.
struct BlockPlan {
  std::vector<PlannedMerge> merges;
  std::vector<Patch> direct;  ///< These take the direct sum.
};

/// Decides for which blocks a subaperture is merged: those where that is faster than the direct sum, and keeps the
/// error within the accuracy. The error is the difference from the direct sum.
class MergePlanner {
 public:
  MergePlanner(const Subaperture& subaperture, int segments, const Illumination& illumination, double top_frequency,
               const ErrorBudget& budget, const NodeSets& nodes, Backend backend);

  /// Appends the work for this block, as a whole or in parts.
  void plan(const Block& block, BlockPlan& work) const;

 private:
  /// How the paths by way of a block's points differ from that by way of its centre.
  struct Spread {
    double low_m = 0;
    double high_m = 0;
    double slope_m = 0;    ///< The largest change of such a difference, for a change of u by 1.
    double bend_m = 0;     ///< The largest change of that slope over the subaperture.
    double taper_rad = 0;  ///< The phase by which the beam's taper advances, for a change of u by 1.
  };

  /// Returns nothing if an edge of the beam or of the range window crosses the block, or the antennas are too near or
  /// too unsteady.
  std::optional<Spread> spread_over(const Block& block) const;
  bool is_wholly_lit(const Block& block, double range_m) const;
  bool is_within_echoes(const Spread& spread, const std::array<double, 5>& centre_paths_m) const;
  std::optional<int> nodes_for(const Spread& spread, double scale) const;
  int samples_for(const Spread& spread, double scale) const;

  /// Returns the cost of blocks whose sides are `scale` times this one's, in pixel-pulse pairs of the direct sum.
  double cost(const Block& block, const Spread& spread, double scale) const;

  const Subaperture& subaperture_;
  int segments_;
  const Illumination& illumination_;
  const NodeSets& nodes_;
  Backend backend_;
  double max_unsteadiness_power_;
  double step_m_;
  double top_radians_per_m_;        ///< The wavenumber at the top of the band.
  std::array<Antennas, 5> probes_;  ///< The fitted antennas at even steps of u.
};

}  // namespace wakeline::imaging
