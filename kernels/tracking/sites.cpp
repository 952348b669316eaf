#include "kernels/tracking/sites.hpp"

#include <algorithm>

namespace wakeline::tracking {

Sites::Sites(const geometry::Geodetic& transmitter, const geometry::Geodetic& receiver)
    : transmitter_(to_ecef(transmitter)),
      receiver_(to_ecef(receiver)),
      receiver_axes_(axes_at(receiver)),
      baseline_m_(length(transmitter_ - receiver_)),
      lowest_height_m_(std::min(transmitter.height_m, receiver.height_m)) {}

/// Turns a point about the line of antennas, down to the horizon on its own side.
Vec3 Sites::apparent(const Vec3& local) const {
  if (std::isnan(broadside_rad_)) return local;
  const Vec3 ahead{std::sin(broadside_rad_), std::cos(broadside_rad_), 0};
  const double ahead_m = dot(local, ahead);
  return Vec3{local.x, local.y, 0} + ahead * (std::copysign(std::hypot(ahead_m, local.z), ahead_m) - ahead_m);
}

double Sites::bearing_rad(const Vec3& point) const {
  const Vec3 seen = apparent(receiver_axes_.inward(point - receiver_));
  return std::atan2(seen.x, seen.y);
}

Vec3 Sites::bearing_gradient(const Vec3& point) const {
  const Vec3 local = receiver_axes_.inward(point - receiver_);
  const Vec3 seen = apparent(local);
  Vec3 gradient{seen.y, -seen.x, 0};
  if (!std::isnan(broadside_rad_)) {
    // The part across the line turns back up with the point.
    const Vec3 ahead{std::sin(broadside_rad_), std::cos(broadside_rad_), 0};
    const Vec3 outward = ahead * dot(local, ahead) + Vec3{0, 0, local.z};
    const double distance_m = std::copysign(length(outward) + 1e-3, dot(local, ahead));
    gradient = gradient + (outward * (1 / distance_m) - ahead) * dot(gradient, ahead);
  }
  return receiver_axes_.outward(gradient) * (1 / (seen.x * seen.x + seen.y * seen.y + 1));
}

// The points of one range form a spheroid with the sites as its foci. Level rays from above its centre cut it.
std::vector<Vec3> Sites::ellipse(double range_m, double height_m, int points) const {
  const double major_m = (range_m + baseline_m_) / 2;
  const double minor_m = std::sqrt(range_m * (range_m + 2 * baseline_m_)) / 2;
  const Vec3 centre = (transmitter_ + receiver_) * 0.5;
  const geometry::NVector middle = n_vector_of(centre);
  const Vec3 axis = unit(transmitter_ - receiver_);
  const Vec3 level = across(axis, middle.up);
  const Vec3 along = length(level) > 0.01 ? unit(level) : receiver_axes_.east;
  const Vec3 aside = cross(middle.up, along);
  const auto form = [&](const Vec3& a, const Vec3& b) {
    const double axial = dot(a, axis) * dot(b, axis);
    return axial / (major_m * major_m) + (dot(a, b) - axial) / (minor_m * minor_m);
  };
  const auto cut = [&](const Vec3& ray, double rise_m) {
    const Vec3 start = middle.up * rise_m;
    const double half = form(start, ray) / form(ray, ray);
    return start + ray * (std::sqrt(half * half + (1 - form(start, start)) / form(ray, ray)) - half);
  };
  const double rise_m = height_m - middle.height_m;
  if (!(range_m > 0 && form(middle.up * rise_m, middle.up * rise_m) < 1)) return {};
  std::vector<Vec3> curve;
  curve.reserve(points);
  for (int i = 0; i < points; ++i) {
    const double angle = 2 * geometry::pi * i / points;
    const Vec3 ray = along * (major_m * std::cos(angle)) + aside * (minor_m * std::sin(angle));
    const Vec3 flat = cut(ray, rise_m);
    const Vec3 out = across(flat, middle.up);
    const Vec3 curved = cut(ray, rise_m - dot(out, out) / (2 * geometry::equator_radius_m));
    curve.push_back(centre + (std::isnan(curved.x) ? flat : curved));
  }
  return curve;
}

bool Sites::coincides_with(const Sites& other) const {
  // Ellipses whose foci are this close cross at under a degree, at the distances of aircraft.
  constexpr double same_site_m = 500;
  const auto is_near = [](const Vec3& a, const Vec3& b) { return length(a - b) < same_site_m; };
  return (is_near(transmitter_, other.transmitter_) && is_near(receiver_, other.receiver_)) ||
         (is_near(transmitter_, other.receiver_) && is_near(receiver_, other.transmitter_));
}

std::optional<Vec3> mirror_normal(std::span<const Sites> stations) {
  // Sites within this fraction of their extent of one line cannot tell its sides apart.
  constexpr double collinear_fraction = 0.02;
  std::vector<Vec3> points;
  for (const Sites& sites : stations) points.insert(points.end(), {sites.transmitter(), sites.receiver()});
  const auto farthest = [&](const Vec3& from) {
    return std::ranges::max(points, {}, [&](const Vec3& point) { return length(point - from); });
  };
  const Vec3 end = farthest(points[0]);
  const Vec3 line = farthest(end) - end;
  const Vec3 normal = unit(cross(line, end));
  const auto is_on_line = [&](const Vec3& point) {
    return std::abs(dot(point - end, normal)) < collinear_fraction * length(line);
  };
  return std::ranges::all_of(points, is_on_line) ? std::optional(normal) : std::nullopt;
}

std::vector<int> site_groups(std::span<const Sites> stations) {
  std::vector<int> groups;
  int count = 0;
  for (const Sites& station : stations) {
    const auto earlier = stations.first(groups.size());
    const auto twin = std::ranges::find_if(earlier, [&](const Sites& other) { return station.coincides_with(other); });
    groups.push_back(twin == earlier.end() ? count++ : groups[twin - earlier.begin()]);
  }
  return groups;
}

}  // namespace wakeline::tracking
