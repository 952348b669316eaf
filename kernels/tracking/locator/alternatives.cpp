#include "kernels/tracking/locator/alternatives.hpp"

#include "kernels/tracking/kalman.hpp"

namespace wakeline::tracking {
namespace {

struct AlternativeCuts {
  /// The odds that an aircraft leaves a meeting with the wrong echoes, before its flight is looked at.
  double swap_odds = 0.3;
  /// Climbs become rarer by a factor of e with each step of this.
  double climb_scale_mps = 7;
  /// A straight flight keeps its level velocity to within this. A turn changes it by any amount.
  double steady_mps = 5;
  /// The filter keeps its side through a steep crossing. After a shallow one, the two sides part at about this speed.
  double parting_mps = 20;
  /// An unmeasured velocity drifts by this, over about as many seconds as a change of speed or climb takes to show.
  double drift_mps = 7;
  double drift_onset_s = 10;
  /// After this time the geometry has changed enough to measure the drift.
  double drift_s = 60;
  /// An unmeasured height changes by a usual climb, until it is as wide as the heights of most traffic.
  double climb_mps = 12;
  double height_spread_m = 2500;
  /// This is a quarter of a standard turn at 160 m/s.
  double turn_mps2 = 2;
  /// Where a range changes by less than this for each metre of a step, the filter's own deviation along it is wide.
  double min_pull_slope = 0.5;
  /// Another aircraft's track puts an aircraft at any height, which is this far from its own.
  double stranger_m = 5000;
};

constexpr AlternativeCuts alternative_cuts;

Vec3 unmeasured_direction(const FlightState& state, const Sites& first, const Sites& second) {
  return unit(cross(first.path_to(position_of(state)).gradient(), second.path_to(position_of(state)).gradient()));
}

}  // namespace

void allow_for(const Alternative& alternative, FlightState& state) {
  Matrix<6> error;
  error << column(alternative.position_m), column(alternative.velocity_mps);
  if (!std::isfinite(alternative.probability * error.squaredNorm())) return;
  covariance_of(state).topLeftCorner<6, 6>() += (alternative.probability * error).lazyProduct(error.transpose());
}

Alternative after_swap(const FlightState& state, const Sites& sites, const MapPoint& rival,
                       std::span<const Sites* const> others, const Vec3& met_velocity_mps) {
  const Vec3 up = n_vector_of(position_of(state)).up;
  const Vec3 velocity = velocity_of(state);
  // With only one other station, the height is taken to stay.
  std::array<Vec3, 3> gradients{up, up, up};
  std::array<Vec3, 3> gradient_rates{};
  for (std::size_t index = 0; index <= others.size(); ++index) {
    const BistaticPath path = (index == 0 ? sites : *others[index - 1]).path_to(position_of(state));
    gradients.at(index) = path.gradient();
    gradient_rates.at(index) = path.gradient_rate(velocity);
  }
  // This is the step that changes one range by 1, and keeps the others.
  const auto step = [&](std::size_t index) {
    const Vec3 free = cross(gradients[(index + 1) % 3], gradients[(index + 2) % 3]);
    return free * (1 / dot(free, gradients[index]));
  };
  Alternative swapped{step(0) * (rival.range_m - sites.path_to(position_of(state)).range_m),
                      step(0) * (rival.rate_mps - dot(gradients[0], velocity))};
  for (std::size_t index = 0; index < 3; ++index)
    swapped.velocity_mps = swapped.velocity_mps - step(index) * dot(gradient_rates[index], swapped.position_m);

  const auto log_density = [&](const Vec3& flown) {
    return -std::abs(dot(flown, up)) / alternative_cuts.climb_scale_mps -
           std::log1p(square(length(across(flown - met_velocity_mps, up)) / alternative_cuts.steady_mps));
  };
  swapped.probability = 1 / (1 + std::exp(log_density(velocity) - log_density(velocity + swapped.velocity_mps)) /
                                     alternative_cuts.swap_odds);
  return swapped;
}

std::array<Alternative, 4> after_pull(const FlightState& state, const Sites& sites, const MapPoint& pull,
                                      const Sites& second, const Sites& third) {
  const Vec3 gradient = sites.path_to(position_of(state)).gradient();
  const Vec3 free = unmeasured_direction(state, second, third);
  const Vec3 along = free * (1 / std::max(std::abs(dot(free, gradient)), alternative_cuts.min_pull_slope));
  const Vec3 straight = gradient * (1 / std::max(dot(gradient, gradient), square(alternative_cuts.min_pull_slope)));
  return {{{along * pull.range_m, {}},
           {{}, along * pull.rate_mps},
           {straight * pull.range_m, {}},
           {{}, straight * pull.rate_mps}}};
}

std::array<Alternative, 2> without_third(const FlightState& state, const Sites& first, const Sites& second,
                                         double probability) {
  const Vec3 free = unmeasured_direction(state, first, second);
  return {
      {{free * alternative_cuts.stranger_m, {}, probability}, {{}, free * alternative_cuts.climb_mps, probability}}};
}

bool may_change_sides(const FlightState& state, const Sites& first, const Sites& second) {
  const Vec3 up = n_vector_of(position_of(state)).up;
  const BistaticPath a = first.path_to(position_of(state));
  const BistaticPath b = second.path_to(position_of(state));
  // The side is the sign of the area between the two level gradients, and `normal` is that area's own gradient.
  const double area = dot(cross(a.gradient(), b.gradient()), up);
  const Vec3 normal = a.gradient_rate(cross(b.gradient(), up)) + b.gradient_rate(cross(up, a.gradient()));
  return square(area) < variance_along(state, flight::position, normal);
}

Alternative other_side(const FlightState& state, const Sites& first, const Sites& second, double open_s) {
  const Vec3 parting_mps = unmeasured_direction(state, first, second) * alternative_cuts.parting_mps;
  return {parting_mps * open_s, parting_mps, 1};
}

Alternative mirror_image(const FlightState& state, const Vec3& normal) {
  return {normal * (-2 * dot(position_of(state), normal)), normal * (-2 * dot(velocity_of(state), normal)), 0.5};
}

Alternative unmeasured_drift(const FlightState& state, const Sites& first, const Sites& second, double unfixed_s) {
  const double onset = std::min(1.0, unfixed_s / alternative_cuts.drift_onset_s);
  const Vec3 drift_mps = unmeasured_direction(state, first, second) * (alternative_cuts.drift_mps * onset);
  return {drift_mps * std::min(unfixed_s, alternative_cuts.drift_s), drift_mps, 1};
}

Alternative unmeasured_height(const FlightState& state, const Sites& sites, double unfixed_s) {
  const Vec3 free =
      unit(cross(sites.path_to(position_of(state)).gradient(), sites.bearing_gradient(position_of(state))));
  return {free * std::min(alternative_cuts.climb_mps * unfixed_s, alternative_cuts.height_spread_m), {}, 1};
}

Alternative unseen_turn(const FlightState& state, const Sites& sites, double unfixed_s) {
  const Vec3 position = position_of(state);
  const Vec3 along_ellipse = unit(cross(sites.path_to(position).gradient(), n_vector_of(position).up));
  const Vec3 drift_mps = along_ellipse * (alternative_cuts.turn_mps2 * unfixed_s);
  return {drift_mps * (unfixed_s / 2), drift_mps, 1};
}

std::array<Alternative, 2> toward_bearings(const FlightState& state, const Sites& sites, const BistaticState& track) {
  const Vec3 position = position_of(state);
  const Vec3 gradient = sites.bearing_gradient(position);
  const Vec3 along_ellipse = cross(sites.path_to(position).gradient(), n_vector_of(position).up);
  const Vec3 per_rad = along_ellipse * (1 / dot(along_ellipse, gradient));
  const double apart_rad = wrapped_rad(track.mean[bistatic::bearing] - sites.bearing_rad(position));
  const double apart_radps = track.mean[bistatic::bearing_rate] - dot(gradient, velocity_of(state));
  return {{{per_rad * std::hypot(apart_rad, track.sigma(bistatic::bearing)), {}, 1}, {{}, per_rad * apart_radps, 1}}};
}

}  // namespace wakeline::tracking
