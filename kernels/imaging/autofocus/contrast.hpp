#pragma once

#include "kernels/imaging/autofocus/chips.hpp"

namespace wakeline::imaging {

/// Returns the smooth phase error of each of the set's pulses, in radians, without which its chips have the most
/// contrast. It needs no bright points, only ground whose brightness varies.
///
/// Any speckle gains some contrast from a fit to itself, so `has_common_error` must hold first.
std::vector<double> maximise_contrast(const ChipSet& set, const std::function<void()>& still_working);

/// Whether an error that is fitted to the chips of some ranges gives more contrast to those of the other ranges.
bool has_common_error(const ChipSet& set, const std::function<void()>& still_working);

/// Returns the contrast within each chip.
std::vector<double> contrasts_of(const ChipSet& set);

/// Whether the contrast has risen all over the chips, and not only in a few.
bool have_risen(const std::vector<double>& before, const std::vector<double>& after);

}  // namespace wakeline::imaging
