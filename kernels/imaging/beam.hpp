#pragma once

#include "kernels/geometry/taper.hpp"
#include "kernels/imaging/geometry.hpp"

/// Which pulses illuminate a point: those whose cone or fan holds it, or those of its dwell.
namespace wakeline::imaging {

using geometry::Taper;

/// A time that changes linearly with x and y.
struct TimePlane {
  double at_origin_s = 0;
  double x_s_per_m = 0;
  double y_s_per_m = 0;

  WAKELINE_HOST_DEVICE double operator()(const Vec3& point) const { return at_origin_s + dot(gradient(), point); }
  WAKELINE_HOST_DEVICE Vec3 gradient() const { return {x_s_per_m, y_s_per_m, 0}; }
};

/// The illumination of the points near some place. It has at most one of a cone, a fan and a dwell.
struct Beam {
  /// These are of half a cone's width, or of half a fan's width across the track. A cosine below −1 stands for neither.
  double edge_cosine = -2;
  double edge_sine = 0;
  Taper taper;
  double along_sine = 0;  ///< This is of half a fan's width along the track, and 0 for a cone.
  TimePlane dwell_centre;
  TimePlane half_dwell;
  /// The ends of the dwell change no faster than this from place to place. It is 0 if there is no dwell.
  double dwell_slope_s_per_m = 0;

  /// A width of 0 stands for no beam, and a width of 0 along the track for a cone.
  static Beam of_width(double width_rad, Taper taper, double along_width_rad = 0) {
    if (width_rad == 0) return {};
    return {std::cos(width_rad / 2), std::sin(width_rad / 2), taper, std::sin(along_width_rad / 2)};
  }

  WAKELINE_HOST_DEVICE bool has_dwell() const { return dwell_slope_s_per_m > 0; }
  WAKELINE_HOST_DEVICE bool is_fan() const { return along_sine > 0; }
  WAKELINE_HOST_DEVICE bool exists() const { return edge_cosine >= -1 || has_dwell(); }

  /// Returns how far inside the beam a point is. Outside it the result is negative. Its magnitude is never more than
  /// the distance to the edge.
  WAKELINE_HOST_DEVICE double depth_m(const Vec3& point, const Antennas& antennas) const {
    if (has_dwell()) return (half_dwell(point) - std::abs(antennas.time_s - dwell_centre(point))) / dwell_slope_s_per_m;
    if (!exists()) return geometry::unlimited;
    const Vec3 out = point - antennas.tx;
    const Vec3 abeam = across(out, antennas.along);
    const double depth_m = dot(abeam, antennas.axis) * edge_sine - length(across(abeam, antennas.axis)) * edge_cosine;
    if (!is_fan()) return depth_m;
    return geometry::min_of(depth_m, length(abeam) * along_sine -
                                         std::abs(dot(out, antennas.along)) * std::sqrt(1 - along_sine * along_sine));
  }
};

/// A time as a polynomial of the position in a rectangle, whose sides are at ±1. Beyond them it goes on straight.
struct TimePolynomial {
  static constexpr int order = 4;

  std::array<std::array<double, order + 1>, order + 1> terms_s{};  ///< [power of x][power of y]

  /// Returns the time, and its derivatives by x and y.
  WAKELINE_HOST_DEVICE Vec3 operator()(double x, double y) const {
    const double near_x = geometry::min_of(1.0, geometry::max_of(-1.0, x));
    const double near_y = geometry::min_of(1.0, geometry::max_of(-1.0, y));
    double time_s = 0;
    double by_x = 0;
    double by_y = 0;
    for (int i = order; i >= 0; --i) {
      double row = 0;
      double row_by_y = 0;
      for (int j = order; j >= 0; --j) {
        row_by_y = row_by_y * near_y + row;
        row = row * near_y + terms_s[i][j];
      }
      by_x = by_x * near_x + time_s;
      by_y = by_y * near_x + row_by_y;
      time_s = time_s * near_x + row;
    }
    return {time_s + by_x * (x - near_x) + by_y * (y - near_y), by_x, by_y};
  }
};

/// For each place on the ground, the middle and the length of the time for which it is illuminated.
struct Dwell {
  Vec3 middle;  ///< The middle of the polynomials' rectangle.
  Vec3 half_size{1, 1, 0};
  TimePolynomial centre;
  TimePolynomial duration;

  WAKELINE_HOST_DEVICE TimePlane tangent(const TimePolynomial& time, const Vec3& point, double factor) const {
    const Vec3 local = time((point.x - middle.x) / half_size.x, (point.y - middle.y) / half_size.y) * factor;
    const double by_x = local.y / half_size.x;
    const double by_y = local.z / half_size.y;
    return {local.x - by_x * point.x - by_y * point.y, by_x, by_y};
  }
};

/// The illumination of a whole scene.
struct Illumination {
  Beam beam;
  Dwell dwell;

  static Illumination of(const Dwell& dwell, Taper taper);

  WAKELINE_HOST_DEVICE Beam near(const Vec3& point) const {
    Beam local = beam;
    if (!beam.has_dwell()) return local;
    local.dwell_centre = dwell.tangent(dwell.centre, point, 1);
    local.half_dwell = dwell.tangent(dwell.duration, point, 0.5);
    return local;
  }
};

/// Returns false only if no point of the sphere is both in the beam and in the range window. The beam must be the one
/// near the sphere's centre.
WAKELINE_HOST_DEVICE bool may_see(const CompressedPulse& compressed, int segments, const Beam& beam,
                                  const BoundingSphere& sphere) {
  const Antennas& antennas = compressed.antennas;
  if (beam.depth_m(sphere.centre, antennas) < -sphere.radius_m) return false;
  const double middle_m = antennas.path_m(sphere.centre) - compressed.first_m;
  const Vec3& coupling_m = antennas.coupling_m;
  const double spread_m = 2 * sphere.radius_m / (1 - length(antennas.drift)) + std::abs(coupling_m.x) +
                          std::abs(coupling_m.y) + std::abs(coupling_m.z);
  return middle_m + spread_m >= 0 && (middle_m - spread_m) * compressed.segments_per_m <= segments;
}

}  // namespace wakeline::imaging
