#include "services/image/input/cphd_motion.hpp"

#include "kernels/geometry/constants.hpp"

namespace wakeline::image {
namespace {

using geometry::light_speed_mps;
using geometry::Vec3;

/// A coupling acts on the transmitter's line of sight. This returns the velocity of the transmitter with which the rate
/// of range changes over level ground about `srp` as the receiver's does.
Vec3 as_transmitter_velocity(const Vec3& rx_mps, const imaging::Antennas& antennas, const Vec3& srp) {
  // A line of sight that is flatter than this sine does not turn as a point moves along it.
  constexpr double min_grazing_sine = 0.01;
  const Vec3 out = unit(srp - antennas.tx);
  const Vec3 back = unit(srp - antennas.rx);
  Vec3 square_mps = across(rx_mps, back) * (length(srp - antennas.tx) / length(srp - antennas.rx));
  square_mps.z -= dot(square_mps, out) * out.z / (out.z * out.z + min_grazing_sine * min_grazing_sine);
  return square_mps + out * dot(rx_mps, back);
}

}  // namespace

double VectorMotion::delay_scale(const imaging::Antennas& antennas, const Vec3& srp) const {
  // Antennas in one place stand while the pulse travels, as in a simulation that stops and hops.
  if (afdop == 0 || antennas.tx == antennas.rx) return 1;
  // The receiver's position is the one for the stabilisation point's echo, and it moves on until a later one.
  const double scale = (1 + afdop) * (1 + dot(rx_mps, unit(antennas.rx - srp)) / light_speed_mps);
  return std::isfinite(scale) ? scale : 1;
}

imaging::Antennas VectorMotion::during_chirp(imaging::Antennas antennas, const Vec3& srp, std::array<double, 2> band_hz,
                                             double phase_hz) const {
  const Vec3 coupling_m = (tx_mps + as_transmitter_velocity(rx_mps, antennas, srp)) * (afrr1 * light_speed_mps / 2);
  // The antennas give the rest of the phase by being so much later: the term in d at `phase_hz`, and the mean of d².
  const double middle_hz = (band_hz[0] + band_hz[1]) / 2;
  const double turns_per_mps = afrr1 * (phase_hz - middle_hz) + afrr2 * std::pow(band_hz[1] - band_hz[0], 2) / 12;
  const double later_s = turns_per_mps * light_speed_mps / (2 * middle_hz);
  if (!std::isfinite(length(coupling_m) + later_s)) return antennas;
  antennas.coupling_m = coupling_m;
  antennas.tx = antennas.tx + tx_mps * later_s;
  antennas.rx = antennas.rx + rx_mps * later_s;
  return antennas;
}

}  // namespace wakeline::image
