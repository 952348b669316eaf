#pragma once

#include "kernels/imaging/geometry.hpp"

namespace wakeline::image {

/// What a CPHD vector states about the antennas' motion during its pulse and its echoes.
///
/// In the standard's signal model, a point's echo at the frequency f has a phase in cycles of
///
///     SGN · (f · (1 + aFDOP) · ΔTOA + (aFRR1 · d + aFRR2 · d²) · ΔRR)
///
/// Here d is f less the middle of the band. ΔTOA and ΔRR are the point's delay and its mean rate of range from the two
/// antennas, less those of the stabilisation point. The terms in ΔRR arise because a chirp sends each frequency from
/// another position.
struct VectorMotion {
  geometry::Vec3 tx_mps;
  geometry::Vec3 rx_mps;
  double afdop = 0;
  double afrr1 = 0;
  double afrr2 = 0;

  /// Returns the factor by which all delays from the stabilisation point's are longer than the positions say.
  double delay_scale(const imaging::Antennas& antennas, const geometry::Vec3& srp) const;

  /// Gives the antennas the coupling and the positions with which a pixel follows the terms in ΔRR. A coupling moves an
  /// echo and keeps its phase at `phase_hz`.
  imaging::Antennas during_chirp(imaging::Antennas antennas, const geometry::Vec3& srp, std::array<double, 2> band_hz,
                                 double phase_hz) const;
};

}  // namespace wakeline::image
