#pragma once

#include "kernels/geometry/constants.hpp"
#include "kernels/navigation/crowd/avoidance_settings.hpp"
#include "kernels/navigation/space/walls.hpp"

namespace wakeline::navigation {

/// Weidmann's speed where each person has some area, as a fraction of the free speed on the level. Stairs lower the
/// free speed to `stair_fraction`, and leave the slope of the curve at a standstill as it is.
WAKELINE_HOST_DEVICE float weidmann_fraction(float area_m2, float stair_fraction) {
  const float spare_m2 = area_m2 - 1 / AvoidanceSettings::jam_density_per_m2;
  return std::max(float{AvoidanceSettings::shuffle_fraction},
                  stair_fraction * (1 - std::exp(-AvoidanceSettings::weidmann_per_m2 * spare_m2 / stair_fraction)));
}

/// Estimates the density that an agent walks into, with an Epanechnikov kernel.
class LocalDensity {
 public:
  /// The radius must reach no farther than the neighbours that will be added.
  WAKELINE_HOST_DEVICE explicit LocalDensity(float radius_m) : per_square_radius_(1 / (radius_m * radius_m)) {}

  /// `away` is the unit vector from the neighbour to the agent. The neighbour counts where it is about to be, so a
  /// crowd that opens up ahead slows an agent less than a steady one does.
  WAKELINE_HOST_DEVICE void add(Vec2 away, float apart_m, Vec2 relative_velocity, float people) {
    const Vec2 offset = relative_velocity * float{AvoidanceSettings::anticipation_s} - away * apart_m;
    const float weight = people * std::max(0.F, 1 - norm(offset) * per_square_radius_);
    people_ += weight;
    moment_ = moment_ - away * weight;
  }

  /// Leaves out the part of the kernel that a wall hides, so that a narrow corridor does not seem half empty.
  WAKELINE_HOST_DEVICE void exclude(const Wall& wall, Vec2 position, Vec2 heading) {
    const float per_radius = std::sqrt(per_square_radius_);
    const Vec2 along = unit(wall.to - wall.from);
    const Vec2 from = into(along, wall.from - position) * per_radius;
    const float square_half_chord = 1 - from.y * from.y;
    if (!(square_half_chord > 0)) return;
    // In radii, the kernel's mass beyond a whole line at a distance d is close to (1 - d)² (1 - d²/3) / 2, and it lies
    // along the line as a parabola does.
    const float half_chord = std::sqrt(square_half_chord);
    const auto mass_up_to = [&](float x) WAKELINE_INLINED {
      const float t = std::clamp(x / half_chord, -1.F, 1.F);
      return t * (3 - t * t) / 4;
    };
    const float depth = 1 - std::abs(from.y);
    const float alignment = dot(along, heading);
    const float part = mass_up_to(from.x + length(wall.to - wall.from) * per_radius) - mass_up_to(from.x);
    // Only long walls beside the way count. The short jambs of a door do not slow people as a corridor does.
    const float square_part = part * part;
    const float length_fraction = square_part * square_part * alignment * alignment;
    // On each side only the wall that hides most counts, as the others stand behind it.
    const auto take = [&](Side& side) WAKELINE_INLINED {
      side.hidden = std::max(side.hidden, length_fraction * depth * depth * (2 + square_half_chord) / 6);
      if (length_fraction > AvoidanceSettings::min_long_wall_fraction)
        side.wall_m = std::min(side.wall_m, std::abs(from.y) / per_radius);
    };
    const bool is_left = from.y * alignment > 0;
    is_left ? take(left_) : take(right_);
  }

  /// The distance between the long walls to either side. It is infinite if a side has none.
  WAKELINE_HOST_DEVICE float passage_width_m() const { return left_.wall_m + right_.wall_m; }

  /// The area that each person has, as seen in a direction: those straight ahead count twice, and those behind not at
  /// all.
  WAKELINE_HOST_DEVICE float area_m2(Vec2 direction) const {
    constexpr float kernel_area = static_cast<float>(geometry::pi / 2) / AvoidanceSettings::density_scale;
    return kernel_area / per_square_radius_ *
           (1 - std::min(left_.hidden + right_.hidden, float{AvoidanceSettings::max_hidden_fraction})) /
           (people_ + dot(moment_, direction));
  }

 private:
  struct Side {
    float hidden = 0;
    float wall_m = INFINITY;
  };

  float per_square_radius_;
  float people_ = 1;  ///< The agent counts itself.
  Vec2 moment_{};
  Side left_;
  Side right_;
};

}  // namespace wakeline::navigation
