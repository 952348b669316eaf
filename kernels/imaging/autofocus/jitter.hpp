#pragma once

#include "kernels/imaging/autofocus/rows.hpp"

namespace wakeline::imaging {

/// Estimates the part of the phase error that changes from pulse to pulse, from the likeness of neighbouring echoes. It
/// needs no lone points, but pulses that lie closer together than the scene requires.
///
/// The result is in radians, and empty unless it makes the rows much smoother.
std::vector<double> estimate_jitter(const Rows& rows);

/// Rows that fade together are one cluster of reflectors, which phases can pile into a peak.
bool fade_together(const Rows& rows);

/// Whether a correction that raises the coherence of neighbouring echoes by so much has found an error of the path.
bool shows_jitter(double coherence_before, double coherence_after);

}  // namespace wakeline::imaging
