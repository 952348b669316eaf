#pragma once

#include "kernels/tracks/finder/circles/road.hpp"

/// The circle that touches a road's isochrones, and the time of its event.
namespace wakeline::tracks {

/// A symmetric matrix over the curvature, the direction, the offset and the event's time.
struct SymmetricMatrix {
  using Vector = std::array<float, 4>;
  std::array<float, 10> lower;

  WAKELINE_HOST_DEVICE float& operator()(int i, int j) {
    return lower[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i];
  }
  WAKELINE_HOST_DEVICE void add_outer(const Vector& row, float weight) {
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j <= i; ++j) (*this)(i, j) += weight * row[i] * row[j];
    }
  }
  WAKELINE_HOST_DEVICE Vector times(const Vector& row) {
    Vector product{};
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) product[i] += (*this)(i, j) * row[j];
    }
    return product;
  }
  /// By the sweep operator, which needs no pivoting on a positive definite matrix.
  WAKELINE_HOST_DEVICE void invert() {
    for (int k = 0; k < 4; ++k) {
      const Vector column{(*this)(0, k), (*this)(1, k), (*this)(2, k), (*this)(3, k)};
      const float inverse = 1 / column[k];
      add_outer(column, -inverse);
      for (int i = 0; i < 4; ++i) (*this)(i, k) = i == k ? -inverse : column[i] * inverse;
    }
    for (float& value : lower) value = -value;
  }
};

WAKELINE_HOST_DEVICE float dot(const SymmetricMatrix::Vector& a, const SymmetricMatrix::Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/// How far the circle moves to its left at a place, for a change in each parameter.
WAKELINE_HOST_DEVICE SymmetricMatrix::Vector leverage(const Circle& circle, Vec2 position, float per_t0 = 0) {
  const Vec2 at = circle.local(position);
  return {0.5F * norm(at), at.x, 1 - circle.curvature * at.y, per_t0};
}

/// By how much an isochrone reaches over a circle, or falls short of it.
WAKELINE_HOST_DEVICE float miss_cm(const Circle& circle, Vec2 wire, float isochrone_cm) {
  return std::fabs(circle.height(wire) + 0.5F * circle.curvature * square(isochrone_cm)) - isochrone_cm;
}

/// Gives a side to each hit that fits, and none to the others.
WAKELINE_HOST_DEVICE void choose_sides(const SliceSearch& search, const Arc& arc, float sigmas) {
  Road& road = search.scratch.road;
  const float gate = sigmas * search.sigma_cm(arc.circle.curvature);
  Team::each(0, search.road_size, [&](int i) {
    const bool in_tube = !search.is_stream() || road.isochrone[i] < search.radius_cm() + gate;
    const bool fits =
        in_tube && road.weight[i] > 0 && std::fabs(miss_cm(arc.circle, road.position(i), road.isochrone[i])) < gate;
    road.side[i] = static_cast<std::int8_t>(fits ? (arc.circle.height(road.position(i)) > 0 ? 1 : -1) : 0);
  });
}

/// Describes the arc at a point further along its circle.
WAKELINE_HOST_DEVICE void advance(Arc& arc, float arc_cm) {
  arc.circle = arc.circle.advanced(arc_cm);
  arc.first_cm -= arc_cm;
  arc.last_cm -= arc_cm;
}

/// One step of least squares on the Riemann paraboloid, where touching an isochrone is a linear condition.
/// It takes the hits that have a side, and the interaction point if that fits too. A rough arc takes the wires alone.
/// The mapping follows Strandlie, Wroldsen, Frühwirth and Lillekjendlie, "Particle tracks fitted on the Riemann sphere"
/// (2000).
WAKELINE_OUTLINED void fit(const SliceSearch& search, Arc& arc) {
  const Road& road = search.scratch.road;
  advance(arc, 0.5F * (arc.first_cm + arc.last_cm));
  const Circle circle = arc.circle;
  const bool timed = search.is_stream() && !arc.rough;
  const float weight = 1 / square(arc.rough ? 0.6F * search.radius_cm() : search.sigma_cm(circle.curvature));
  SymmetricMatrix normal{};
  SymmetricMatrix::Vector right{};
  int count = 0;
  float earliest = 1e9F;
  float latest = -1e9F;
  Team::each(0, search.road_size, [&](int i) {
    if (road.side[i] == 0) return;
    const float side = road.side[i];
    const float signed_cm = arc.rough ? 0 : side * road.isochrone[i];
    const float per_t0 = timed && !road.is_point[i] ? -side * search.view.drift.cm_per_ns(road.time[i] - arc.t0_ns) : 0;
    const SymmetricMatrix::Vector row = leverage(circle, road.position(i), per_t0);
    const float residual = circle.height(road.position(i)) - signed_cm + 0.5F * circle.curvature * square(signed_cm);
    normal.add_outer(row, weight);
    for (int k = 0; k < 4; ++k) right[k] += weight * residual * row[k];
    ++count;
    earliest = std::fmin(earliest, road.time[i]);
    latest = std::fmax(latest, road.time[i]);
  });
  std::array<float, 14> sums{right[0], right[1], right[2], right[3]};
  for (int k = 0; k < 10; ++k) sums[4 + k] = normal.lower[k];
  Team::sum_each(sums);
  for (int k = 0; k < 10; ++k) normal.lower[k] = sums[4 + k];
  right = {sums[0], sums[1], sums[2], sums[3]};
  count = Team::sum(count);

  // Weak priors keep the equations regular. Without a field, the one on the curvature holds the track straight.
  const bool straight = search.view.settings.field_tesla == 0;
  normal(0, 0) += straight ? 1e16F : 1;
  right[0] -= straight ? 1e16F * circle.curvature : 0;
  normal(1, 1) += 1;
  normal(2, 2) += 1;
  // Along a row of tubes, time trades against offset. There the event is placed by the range of the drift times.
  const float t0_weight = 1 / square(search.drift_ns() * (timed ? 0.15F : 1 / static_cast<float>(count + 2)));
  const float middle_ns = 0.5F * (Team::min(earliest) + Team::max(latest) - search.drift_ns());
  normal(3, 3) += t0_weight;
  right[3] += search.is_stream() ? t0_weight * (middle_ns - arc.t0_ns) : 0;

  normal.invert();
  SymmetricMatrix::Vector change = normal.times(right);

  const SymmetricMatrix::Vector vertex = leverage(circle, {0, 0});
  const SymmetricMatrix::Vector gain = normal.times(vertex);
  const float variance = dot(gain, vertex) + square(search.vertex_sigma_cm(circle.curvature));
  const float missed = circle.height({0, 0}) - dot(vertex, change);
  // A few wires alone bend a circle far off the beam by chance, so a rough arc is judged by its errors only.
  arc.primary =
      square(missed) < 10.F * variance && (arc.rough || std::fabs(missed) < 0.25F * search.view.layout.outer_cm);
  if (arc.primary) {
    for (int k = 0; k < 4; ++k) change[k] += gain[k] * missed / variance;
    normal.add_outer(gain, -1 / variance);
  }

  if (!(std::fabs(change[1]) < 1 && std::fabs(change[0]) < 2 && std::fabs(change[2]) < 4 * search.pitch_cm())) {
    arc.axial = 0;
    return;
  }
  arc.circle = {circle.point + left_of(circle.tangent) * change[2], unit(out_of(circle.tangent, {1, change[1]})),
                straight ? 0 : circle.curvature + change[0]};
  if (!search.is_stream()) return;
  arc.t0_ns += change[3];
  arc.t0_sigma_ns = std::sqrt(std::fmax(0.F, normal(3, 3)));
  update_isochrones(search, arc);
}

}  // namespace wakeline::tracks
