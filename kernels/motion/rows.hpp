#pragma once

#include <cstddef>

#include "kernels/motion/scenario.hpp"

namespace wakeline::motion {

/// A state as it is written. On the globe its motion is in ECEF.
struct Sighting {
  Kinematics motion;
  Geodetic geodetic;
};

/// Where the states of some steps go: arrays of [step, run, target, dimension] in the back end's memory, aligned to
/// 16 bytes. A target that is not there has NaN. Acceleration and geodetic may be null.
struct Rows {
  double* position_m = nullptr;
  double* velocity_mps = nullptr;
  double* acceleration_mps2 = nullptr;
  double* geodetic = nullptr;

  /// [run, target]: the time of a target's end if that falls between two steps, else 0. Its last state is then in one
  /// more row of the other arrays. It may be null.
  double* ends_s = nullptr;

  template <Space space>
  WAKELINE_HOST_DEVICE void store(std::size_t index, const Sighting& state, const Coordinates& coordinates) const {
    const auto direction = [&](const Vec3& a) { return space == Space::globe ? coordinates.axes.inward(a) : a; };
    const Kinematics& motion = state.motion;
    put<space>(position_m, index, space == Space::globe ? coordinates.from_ecef(motion.position) : motion.position);
    put<space>(velocity_mps, index, direction(motion.velocity));
    if (acceleration_mps2 != nullptr) put<space>(acceleration_mps2, index, direction(motion.acceleration));
    if (space == Space::globe && geodetic != nullptr)
      put<space>(geodetic, index, {state.geodetic.latitude_deg, state.geodetic.longitude_deg, state.geodetic.height_m});
  }

  template <Space space>
  WAKELINE_HOST_DEVICE void store_none(std::size_t index) const {
    const Vec3 none{absent, absent, absent};
    store<space>(index, {{none, none, none}, {absent, absent, absent}}, {});
  }

 private:
  template <Space space>
  WAKELINE_HOST_DEVICE static void put(double* array, std::size_t index, const Vec3& value) {
    double* const place = array + dimensions(space) * index;
#ifdef __CUDA_ARCH__
    if constexpr (space == Space::plane) return __stcs(reinterpret_cast<double2*>(place), double2{value.x, value.y});
#endif
    place[0] = value.x;
    place[1] = value.y;
    if constexpr (space != Space::plane) place[2] = value.z;
  }
};

/// Lays a point that moves near the surface onto it, or to `height.position.z` above it.
WAKELINE_HOST_DEVICE Sighting laid_on_earth(const Kinematics& point, const Kinematics& height = {}) {
  const Place under = place_of(point.position);
  const Place place{under.up, height.position.z};
  const double radius = normal_radius_m(place.up);
  const double scale = (radius + place.height_m) / (radius + under.height_m);
  const Vec3 level = across(point.velocity, place.up) * scale;
  const Vec3 acceleration = across(point.acceleration, place.up) * scale + level * (height.velocity.z / radius);
  return {over_the_earth(place, level + place.up * height.velocity.z, acceleration + place.up * height.acceleration.z),
          to_geodetic(place)};
}

}  // namespace wakeline::motion
