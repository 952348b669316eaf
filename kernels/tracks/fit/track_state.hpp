#pragma once

#include "kernels/tracks/detector/material.hpp"
#include "kernels/tracks/fit/covariance.hpp"

/// The Kalman filter of a helix and its event's time, after Frühwirth, "Application of Kalman filtering to track and
/// vertex fitting" (1987).
namespace wakeline::tracks {

/// A measurement, as a linear function of the parameters' errors.
struct Measurement {
  Parameters row;
  float residual;  ///< What was measured, less what the state predicts.
  float variance;
};

struct TrackState {
  Circle circle;
  float z_cm;
  float dip;
  float t0_ns;
  Covariance covariance;

  /// The same helix, run the other way.
  WAKELINE_HOST_DEVICE void reverse() {
    circle = circle.reversed();
    dip = -dip;
    covariance.transform([](const Parameters& p)
                             WAKELINE_INLINED { return Parameters{-p[0], p[1], -p[2], p[3], -p[4], p[5]}; });
  }

  /// Moves along the helix, as in a vacuum.
  WAKELINE_HOST_DEVICE void advance(float arc_cm) {
    const float curvature = circle.curvature;
    const Chord chord(curvature, arc_cm);
    circle = circle.advanced(chord);
    z_cm += dip * arc_cm;

    const float cosine = 1 - 2 * square(chord.half_turn.y);
    const float lever = chord.length_cm * chord.half_turn.x;
    const float area = 0.5F * square(chord.length_cm);
    // A track that runs further inside the bend arrives after a shorter arc, and so has risen less.
    const Parameters shortening{
        curvature * lever, curvature * area,
        chord.is_slight ? curvature * arc_cm * square(arc_cm) / 6 : (arc_cm - lever) / curvature};
    const float slope = dip;
    covariance.transform([&](const Parameters& p) WAKELINE_INLINED {
      return Parameters{
          cosine * p[0] + lever * p[1] + area * p[2],
          cosine * p[1] + lever * (p[2] - square(curvature) * p[0]),
          p[2],
          p[3] + arc_cm * p[4] - slope * (shortening[0] * p[0] + shortening[1] * p[1] + shortening[2] * p[2]),
          p[4],
          p[5]};
    });
  }

  /// Widens the errors by a scatter with this variance of its angle.
  WAKELINE_HOST_DEVICE void scatter(float variance) {
    const float secant_squared = 1 + square(dip);
    // The momentum stays, so pt changes with the dip.
    const float bending = circle.curvature * dip;
    covariance(parameter::direction, parameter::direction) += variance * secant_squared;
    covariance(parameter::dip, parameter::dip) += variance * square(secant_squared);
    covariance(parameter::dip, parameter::curvature) += variance * secant_squared * bending;
    covariance(parameter::curvature, parameter::curvature) += variance * square(bending);
  }

  /// Moves through straws. `flight` is 1 if the particle flew this way, −1 if the other, and 0 if that is not known.
  WAKELINE_HOST_DEVICE void traverse(float arc_cm, const Material& material, float flight = 0) {
    // The loss is uncertain: over this length, by as much as it comes to.
    constexpr float uncertain_loss_cm = 40;
    advance(arc_cm);
    const Kinematics kinematics(circle.curvature, dip, material);
    const float path_cm = std::fabs(arc_cm) * std::sqrt(kinematics.secant_squared);
    scatter(kinematics.scattering_variance(material.straws_rad) * path_cm);
    const float loss = kinematics.relative_loss(material);
    covariance(parameter::curvature, parameter::curvature) +=
        square(circle.curvature) * path_cm *
        (square(loss) * uncertain_loss_cm + square(material.curvature_wander * kinematics.inverse_beta_squared));
    circle.curvature *= 1 + flight * loss * std::copysign(path_cm, arc_cm);
  }

  WAKELINE_HOST_DEVICE float predicted_variance(const Parameters& row) const {
    return larger(dot(covariance.times(row), row), 0);
  }

  WAKELINE_HOST_DEVICE void shift(const Parameters& change, float scale) {
    circle = {circle.point + left_of(circle.tangent) * (change[0] * scale),
              unit(out_of(circle.tangent, {1, change[1] * scale})), circle.curvature + change[2] * scale};
    z_cm += change[3] * scale;
    dip += change[4] * scale;
    t0_ns += change[5] * scale;
  }

  /// Takes a measurement in, and returns the variance that its residual had.
  WAKELINE_HOST_DEVICE float update(const Measurement& measurement) {
    const Parameters gain = covariance.times(measurement.row);
    const float variance = larger(dot(gain, measurement.row), 0) + measurement.variance;
    shift(gain, measurement.residual / variance);
    covariance.add_outer(gain, -1 / variance);
    return variance;
  }

  /// Takes the mean and the covariance of this state and another at the same place, which has a probability.
  WAKELINE_HOST_DEVICE void mix_with(const TrackState& other, float probability) {
    const Parameters difference = difference_to(other);
    shift(difference, probability);
    WAKELINE_UNROLLED
    for (std::size_t i = 0; i < covariance.lower.size(); ++i)
      covariance.lower[i] += probability * (other.covariance.lower[i] - covariance.lower[i]);
    covariance.add_outer(difference, probability * (1 - probability));
  }

  /// How the other state, which must be near this one's place, differs from it.
  WAKELINE_HOST_DEVICE Parameters difference_to(const TrackState& other) const {
    return {circle.local(other.circle.point).y,
            angle_of(into(circle.tangent, other.circle.tangent)),
            other.circle.curvature - circle.curvature,
            other.z_cm - z_cm,
            other.dip - dip,
            other.t0_ns - t0_ns};
  }
};

/// The logarithm of a normal distribution's density.
WAKELINE_HOST_DEVICE float log_normal(float residual, float variance) {
  return -0.5F * (square(residual) / variance + std::log(2 * pi * variance));
}

}  // namespace wakeline::tracks
