#pragma once

#include <cmath>

#include "common/compute/vec2.hpp"
#include "kernels/motion/vec3.hpp"

/// Kernels count in floats from an origin near their world, with z up. Callers give and get doubles.
namespace wakeline::navigation {

using motion::Vec3;

struct Point {
  float x = 0;
  float y = 0;
  float z = 0;

  static Point of(const Vec3& a) { return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)}; }
  WAKELINE_HOST_DEVICE Vec3 wide() const { return {x, y, z}; }
  WAKELINE_HOST_DEVICE Vec2 level() const { return {x, y}; }

  WAKELINE_HOST_DEVICE friend Point operator+(const Point& a, const Point& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  WAKELINE_HOST_DEVICE friend Point operator-(const Point& a, const Point& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  WAKELINE_HOST_DEVICE friend Point operator*(const Point& a, float b) { return {a.x * b, a.y * b, a.z * b}; }
};

WAKELINE_HOST_DEVICE float distance(const Point& a, const Point& b) {
  const Point line = a - b;
  return std::sqrt(line.x * line.x + line.y * line.y + line.z * line.z);
}

WAKELINE_HOST_DEVICE int floor_of(float value) { return static_cast<int>(std::floor(value)); }

/// A point, and what its space knows of it. With a negative cell it is nowhere.
struct Spot {
  Point at;
  int cell = -1;
};

/// A start or a goal, and the nearest spot with full clearance.
struct End {
  Spot exact;
  Spot anchor;
};

/// The faces of a unit lattice that a line crosses, in their order.
class Crossings {
 public:
  WAKELINE_HOST_DEVICE Crossings(const Point& from, const Point& to)
      : x_(from.x, to.x), y_(from.y, to.y), z_(from.z, to.z) {}

  /// Returns the direction of the next: 0 to 5 for +x, −x, +y, −y, +z and −z, or −1 at the line's end.
  WAKELINE_HOST_DEVICE int next() {
    if (x_.left > 0 && x_.share <= y_.share && x_.share <= z_.share) return x_.cross(share);
    if (y_.left > 0 && y_.share <= z_.share) return 2 + y_.cross(share);
    return z_.left > 0 ? 4 + z_.cross(share) : -1;
  }

  float share = 0;  ///< Of the line, at the last crossing.

 private:
  struct Axis {
    int left;
    int back;
    float stride;
    float share;

    WAKELINE_HOST_DEVICE Axis(float from, float to)
        : left(std::abs(floor_of(to) - floor_of(from))),
          back(to < from ? 1 : 0),
          stride(left > 0 ? 1 / std::abs(to - from) : 0),
          share(left > 0 ? (to < from ? from - std::floor(from) : std::floor(from) + 1 - from) * stride : INFINITY) {}

    WAKELINE_HOST_DEVICE int cross(float& at) {
      at = share;
      share = --left > 0 ? share + stride : INFINITY;
      return back;
    }
  };

  Axis x_;
  Axis y_;
  Axis z_;
};

}  // namespace wakeline::navigation
