#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/geometry/constants.hpp"
#include "kernels/geometry/earth.hpp"

namespace wakeline::tracking {

using geometry::Vec3;

/// The path from a transmitter by way of a point to a receiver.
struct BistaticPath {
  /// The unit vectors lead from each site to the point.
  Vec3 from_transmitter;
  Vec3 from_receiver;
  double transmitter_m;
  double receiver_m;
  /// The range is the path's length, less that of the direct path.
  double range_m;

  /// The range's gradient. Its product with a velocity is the range's rate.
  Vec3 gradient() const { return from_transmitter + from_receiver; }

  /// How fast the gradient changes at this velocity. That is also the gradient of the range's rate.
  Vec3 gradient_rate(const Vec3& velocity) const {
    return across(velocity, from_transmitter) * (1 / transmitter_m) +
           across(velocity, from_receiver) * (1 / receiver_m);
  }
};

/// The transmitter and the receiver of one station. All vectors are in ECEF.
class Sites {
 public:
  Sites(const geometry::Geodetic& transmitter, const geometry::Geodetic& receiver);

  const Vec3& transmitter() const { return transmitter_; }
  const Vec3& receiver() const { return receiver_; }
  double baseline_m() const { return baseline_m_; }
  double lowest_height_m() const { return lowest_height_m_; }

  BistaticPath path_to(const Vec3& point) const {
    // The extra metre keeps the directions finite at a site itself.
    const double out_m = std::sqrt(dot(point - transmitter_, point - transmitter_) + 1);
    const double back_m = std::sqrt(dot(point - receiver_, point - receiver_) + 1);
    return {(point - transmitter_) * (1 / out_m), (point - receiver_) * (1 / back_m), out_m, back_m,
            out_m + back_m - baseline_m_};
  }

  /// Tells that the receiver has a line of antennas, with this bearing at a right angle to it, or with `absent` that it
  /// has not. A line measures only the angle to itself, so a high point appears nearer to broadside.
  void set_broadside(double bearing_rad) { broadside_rad_ = bearing_rad; }

  /// The bearing that the receiver measures, clockwise from north.
  double bearing_rad(const Vec3& point) const;
  Vec3 bearing_gradient(const Vec3& point) const;

  /// Returns points all round the curve that has this bistatic range at this height above the ellipsoid. There are
  /// none if the range is too short for the height.
  std::vector<Vec3> ellipse(double range_m, double height_m, int points) const;

  /// Whether another station has the same sites, as two programmes from one mast do. It then adds no geometry.
  bool coincides_with(const Sites& other) const;

 private:
  Vec3 apparent(const Vec3& local) const;

  Vec3 transmitter_;
  Vec3 receiver_;
  geometry::Axes receiver_axes_;
  double baseline_m_;
  double lowest_height_m_;
  double broadside_rad_ = geometry::absent;
};

/// If all sites lie on one line, returns the normal of the plane through that line and the Earth's centre.
std::optional<Vec3> mirror_normal(std::span<const Sites> stations);

/// Numbers the different pairs of sites from 0, and returns each station's number.
std::vector<int> site_groups(std::span<const Sites> stations);

}  // namespace wakeline::tracking
