#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "common/compute/host_device.hpp"

namespace wakeline::motion {

inline constexpr double pi = std::numbers::pi;
inline constexpr double degree = pi / 180;
inline constexpr double unlimited = std::numeric_limits<double>::infinity();
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  WAKELINE_HOST_DEVICE friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  WAKELINE_HOST_DEVICE friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  WAKELINE_HOST_DEVICE friend Vec3 operator*(const Vec3& a, double b) { return {a.x * b, a.y * b, a.z * b}; }
  bool operator==(const Vec3&) const = default;
};

WAKELINE_HOST_DEVICE double dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
WAKELINE_HOST_DEVICE double length(const Vec3& a) { return std::sqrt(dot(a, a)); }
WAKELINE_HOST_DEVICE Vec3 unit(const Vec3& a) { return a * (1 / length(a)); }

WAKELINE_HOST_DEVICE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The part of `a` at right angles to a unit vector.
WAKELINE_HOST_DEVICE Vec3 across(const Vec3& a, const Vec3& direction) { return a - direction * dot(a, direction); }

/// Multiplies x + iy as complex numbers, and z as real ones: the form of every linear map that has no favourite
/// heading.
WAKELINE_HOST_DEVICE Vec3 turned(const Vec3& a, const Vec3& by) {
  return {a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x, a.z * by.z};
}

WAKELINE_HOST_DEVICE double least(double a, double b) { return a < b ? a : b; }
WAKELINE_HOST_DEVICE double most(double a, double b) { return a > b ? a : b; }
WAKELINE_HOST_DEVICE double within(double value, double limit) { return most(-limit, least(value, limit)); }

struct Kinematics {
  Vec3 position;
  Vec3 velocity;
  Vec3 acceleration;
};

/// The cubic that has the given positions and velocities at both ends of `duration_s`, at `share` of the way.
WAKELINE_HOST_DEVICE Kinematics hermite(const Vec3& from, const Vec3& from_velocity, const Vec3& to,
                                        const Vec3& to_velocity, double duration_s, double share) {
  const Vec3 mean = (to - from) * (1 / duration_s);
  const Vec3 square = mean * 3 - from_velocity * 2 - to_velocity;
  const Vec3 cube = from_velocity + to_velocity - mean * 2;
  return {from + (from_velocity + (square + cube * share) * share) * (share * duration_s),
          from_velocity + (square * 2 + cube * (3 * share)) * share,
          (square * 2 + cube * (6 * share)) * (1 / duration_s)};
}

}  // namespace wakeline::motion
