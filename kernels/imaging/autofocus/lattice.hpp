#pragma once

#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// Whether the brightest points stand in a regular lattice of reflectors, and are in focus already.
///
/// Phases can pile each line of a lattice into one peak, which every measure of sharpness would prefer. An error of the
/// path leaves the points' amplitudes unrelated, but like lines of reflectors fade in step.
bool is_focused_lattice(const Rows& rows);

}  // namespace wakeline::imaging
