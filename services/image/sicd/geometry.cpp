#include "services/image/sicd/geometry.hpp"

#include <complex>

#include "common/link/bunch.hpp"
#include "kernels/geometry/constants.hpp"
#include "services/payloads/dwell.hpp"

namespace wakeline::image {

using geometry::Vec3;

Vec3 sicd_point(const v1::SicdGrid& grid, const Vec3& position) {
  const Vec3 row = vector_of(grid.row_axis());
  const Vec3 column = vector_of(grid.column_axis());
  return vector_of(grid.centre_m()) + column * position.x + row * position.y + cross(row, column) * position.z;
}

Dwell dwell_at(const v1::Acquisition& acquisition, const Vec3& point) {
  if (!acquisition.has_dwell()) return {acquisition.first_s(), acquisition.last_s()};
  const imaging::Dwell dwell = dwell_of(acquisition.dwell());
  const double centre_s = dwell.tangent(dwell.centre, point, 1)(point);
  const double half_s = std::max(0.0, dwell.tangent(dwell.duration, point, 0.5)(point));
  const auto within = [&](double time_s) { return std::clamp(time_s, acquisition.first_s(), acquisition.last_s()); };
  return {within(centre_s - half_s), within(centre_s + half_s)};
}

SicdGeometry::SicdGeometry(const v1::SicdGrid& grid)
    : grid_(grid),
      centre_(vector_of(grid.centre_m())),
      axes_{vector_of(grid.row_axis()), vector_of(grid.column_axis())} {
  const v1::Acquisition& acquisition = grid.acquisition();
  if (acquisition.path_m_size() != 3 || !(acquisition.first_s() < acquisition.last_s()) ||
      !std::isfinite(length(centre_ + axes_[0] + axes_[1])) || grid.range_taper_size() != 3 ||
      grid.aperture_taper_size() != 3)
    throw BadMessage("its `sicd` is incomplete");
}

geometry::Taper SicdGeometry::taper(int axis) const {
  const auto& terms = axis == 0 ? grid_.range_taper() : grid_.aperture_taper();
  return {{terms[0], terms[1], terms[2]}};
}

double SicdGeometry::wavenumber(const Vec3& point, const Dwell& dwell, int axis, double band, double aperture) const {
  const v1::Acquisition& acquisition = grid_.acquisition();
  const Vec3 sight = unit(point - path_at(acquisition, dwell.at(aperture)));
  return 2 * std::lerp(acquisition.low_hz(), acquisition.high_hz(), band) / geometry::light_speed_mps *
         dot(sight, axes_[axis]);
}

std::array<Spectrum, 2> SicdGeometry::spectrum_at(const Vec3& point) const {
  constexpr int steps = 16;
  const Dwell dwell = dwell_at(grid_.acquisition(), point);
  std::array<Spectrum, 2> spectra{};
  for (const int axis : {0, 1}) {
    const auto at = [&](double band, double aperture) { return wavenumber(point, dwell, axis, band, aperture); };
    std::vector<double> outline;
    for (int step = 0; step <= steps; ++step)
      outline.insert(outline.end(), {at(0, 1.0 * step / steps), at(1, 1.0 * step / steps)});
    const auto [low, high] = std::ranges::minmax(outline);
    spectra[axis] = {(low + high) / 2, high - low,
                     std::abs(axis == 0 ? at(1, 0.5) - at(0, 0.5) : at(0.5, 1) - at(0.5, 0))};
  }
  return spectra;
}

double SicdGeometry::response_width_m(int axis) const {
  constexpr int cells = 48;
  const Dwell dwell = dwell_at(grid_.acquisition(), centre_);
  std::vector<std::array<double, 2>> weighted;
  for (int line = 0; line < cells; ++line) {
    for (int pulse = 0; pulse < cells; ++pulse) {
      const double band = (line + 0.5) / cells;
      const double aperture = (pulse + 0.5) / cells;
      weighted.push_back({wavenumber(centre_, dwell, axis, band, aperture),
                          taper(0)(static_cast<float>(2 * band - 1)) * taper(1)(static_cast<float>(2 * aperture - 1))});
    }
  }
  const auto power = [&](double offset_m) {
    std::complex<double> sum;
    for (const auto& [cycles_per_m, weight] : weighted)
      sum += weight * std::polar(1.0, 2 * geometry::pi * cycles_per_m * offset_m);
    return std::norm(sum);
  };
  // Half the power is reached within two cells of resolution, and no side lobe rises to it.
  const double half_power = power(0) / 2;
  std::array<double, 2> bracket_m{0, 2 / spectrum_at(centre_)[axis].extent};
  for (int step = 0; step < 24; ++step) {
    const double middle_m = (bracket_m[0] + bracket_m[1]) / 2;
    bracket_m[power(middle_m) > half_power ? 0 : 1] = middle_m;
  }
  return bracket_m[0] + bracket_m[1];
}

}  // namespace wakeline::image
