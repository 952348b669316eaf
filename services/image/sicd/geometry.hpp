#pragma once

#include <array>

#include "kernels/geometry/taper.hpp"
#include "services/image/sicd/polynomial.hpp"

namespace wakeline::image {

/// Returns the point of a SICD's plane at the grid's coordinates x and y, raised by z.
geometry::Vec3 sicd_point(const v1::SicdGrid& grid, const geometry::Vec3& position);

/// When the pulses that light a point begin and end. It is empty at one end of the collection if there are none.
struct Dwell {
  double first_s;
  double last_s;

  double at(double fraction) const { return first_s + fraction * (last_s - first_s); }
  double length_s() const { return last_s - first_s; }
};

Dwell dwell_at(const v1::Acquisition& acquisition, const geometry::Vec3& point);

/// The spatial frequencies of a point's image along one axis, in cycles a metre.
struct Spectrum {
  double centre;
  double extent;
  /// The extent from the band alone along the range, and from the aperture alone across it. Squint and a wide aperture
  /// add the rest.
  double own_extent;
};

/// What follows from a collection for the points of a SICD's plane. Axis 0 is that of the rows, and 1 of the columns.
class SicdGeometry {
 public:
  /// The grid must outlive this. Throws BadMessage if it is incomplete.
  explicit SicdGeometry(const v1::SicdGrid& grid);

  const geometry::Vec3& centre() const { return centre_; }
  const geometry::Vec3& axis(int index) const { return axes_[index]; }
  geometry::Taper taper(int axis) const;

  std::array<Spectrum, 2> spectrum_at(const geometry::Vec3& point) const;

  /// Returns the half-power width of a point's image at the centre.
  double response_width_m(int axis) const;

 private:
  /// `band` and `aperture` say where in each, from 0 to 1.
  double wavenumber(const geometry::Vec3& point, const Dwell& dwell, int axis, double band, double aperture) const;

  const v1::SicdGrid& grid_;
  geometry::Vec3 centre_;
  std::array<geometry::Vec3, 2> axes_;
};

}  // namespace wakeline::image
