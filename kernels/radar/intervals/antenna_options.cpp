#include "kernels/radar/intervals/antenna_options.hpp"

#include <cmath>
#include <numeric>

#include "kernels/geometry/constants.hpp"
#include "kernels/radar/intervals/refusal.hpp"

namespace wakeline::radar::intervals {

void AntennaOptions::check() const {
  if (east_m.size() != north_m.size() || (!phases_deg.empty() && phases_deg.size() != east_m.size())) {
    throw refusal("`antennas_east_m` has ", east_m.size(), " values, `antennas_north_m` ", north_m.size(),
                  " and `antennas_phase_deg` ", phases_deg.size(), "; give one for each surveillance antenna");
  }
  if (count() > max_antennas) throw refusal("an array of ", count(), " antennas is over the limit of ", max_antennas);
  if (facing_deg && count() == 1) throw refusal("`antennas_facing_deg` needs `antennas_east_m` and `antennas_north_m`");
  for (std::size_t i = 0; i < east_m.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (east_m[i] == east_m[j] && north_m[i] == north_m[j])
        throw refusal("antennas ", j + 1, " and ", i + 1, " of the array have the same position");
    }
  }
}

ArraySettings AntennaOptions::array(double frequency_hz, double rate_hz) const {
  if (count() == 1) return {};
  if (!(frequency_hz > 0))
    throw refusal("an array needs the carrier frequency, which the input does not have; give `frequency`");
  const double wavelength_m = geometry::light_speed_mps / frequency_hz;
  const double middle_east_m = std::reduce(east_m.begin(), east_m.end()) / count();
  const double middle_north_m = std::reduce(north_m.begin(), north_m.end()) / count();
  ArraySettings array{.metres_per_delay = geometry::light_speed_mps / rate_hz};
  if (facing_deg) array.facing = *facing_deg * geometry::degree;
  for (std::size_t i = 0; i < east_m.size(); ++i) {
    const ArrayAntenna& antenna = array.antennas.emplace_back(
        ArrayAntenna{(east_m[i] - middle_east_m) / wavelength_m, (north_m[i] - middle_north_m) / wavelength_m,
                     phases_deg.empty() ? 0 : phases_deg[i] * geometry::degree});
    if (const double radius = std::hypot(antenna.east, antenna.north); radius > max_array_radius) {
      throw refusal("antenna ", i + 1, " is ", std::round(10 * radius) / 10,
                    " wavelengths from the array's middle, and the limit is ", max_array_radius,
                    "; positions are in metres");
    }
  }
  // A bearing within about 6° of the line chooses neither side.
  constexpr double min_facing_cosine = 0.1;
  if (const auto broadside = array.broadside();
      broadside && (!array.facing || std::cos(*array.facing - *broadside) < min_facing_cosine)) {
    const long side_deg = std::lround(*broadside / geometry::degree + 720) % 180;
    throw refusal("the antennas are in a line, which cannot tell its two sides apart; set `antennas_facing_deg` to ",
                  side_deg, " or ", side_deg + 180, ", for the side that the targets are on");
  }
  return array;
}

}  // namespace wakeline::radar::intervals
