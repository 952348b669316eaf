#pragma once

#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// Whether an estimate of the phase error comes from reflectors in the scene. The rows still have that error.
///
/// A point with a neighbour in quadrature on either side has the paired echoes of a vibration. But the neighbours add
/// to its amplitude wherever they turn its phase, and an error of the path does not. Other neighbours do so too, with a
/// lag.
bool is_made_by_reflectors(const Rows& rows, const std::vector<double>& error_rad);

}  // namespace wakeline::imaging
