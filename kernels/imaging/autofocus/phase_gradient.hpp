#pragma once

#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// Estimates the phase error that the pulses have in common at some bright points, by phase gradient autofocus.
///
/// The result has the unwrapped error of each pulse in radians, but for a constant and a slope that cannot be known. It
/// is empty if the rows show no error that stands out from their clutter.
std::vector<double> estimate_phase_error(const Rows& rows);

/// Summing a gradient slips by a turn where the error jumps by over half of one, and a slip would move the image. This
/// returns the same phases with the fewest slips that it can find.
std::vector<double> without_slips(std::vector<double> error_rad);

/// Whether any of the rows is that of a lone point in focus. Phases alone can pile a cluster of reflectors into one
/// peak, but they cannot make its amplitude steady.
bool has_steady_point(const Rows& rows);

}  // namespace wakeline::imaging
