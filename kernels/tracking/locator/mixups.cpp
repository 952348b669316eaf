// How the locator notices that an aircraft with no station to spare has taken another's echoes.
#include <algorithm>

#include "kernels/tracking/locator/locator.hpp"

namespace wakeline::tracking {

/// Notes the station's tracks that it cannot resolve from the aircraft, and weighs those that were noted before.
void Locator::weigh_meetings(AircraftTrack& aircraft, int station, const MapPoint& expected,
                             std::span<const TrackPoint> tracks) const {
  const std::vector<const Sites*> others = hearing_sites(aircraft, groups_[station]);
  if (others.empty() || std::ssize(others) + 1 >= cuts_.secure_support) {
    std::erase_if(aircraft.meetings, [&](const Meeting& meeting) { return meeting.station == station; });
    return;
  }
  const FlightState state = aircraft.filter.state();
  std::vector<Meeting> kept;
  for (const auto& [id, point] : tracks) {
    const bool is_near = stations_[station].cell.holds(expected, point, cuts_.meeting_reach);
    const auto known = std::ranges::find_if(
        aircraft.meetings, [&](const Meeting& meeting) { return meeting.station == station && meeting.track == id; });
    if ((known == aircraft.meetings.end() && !is_near) || id == aircraft.receptions[station].track) continue;
    Meeting meeting = known != aircraft.meetings.end() ? *known : Meeting{station, id, velocity_of(state)};
    meeting.swapped = after_swap(state, sites_[station], point, others, meeting.velocity_mps);
    if (is_near || meeting.swapped.probability > cuts_.min_swap_probability) kept.push_back(meeting);
  }
  std::erase_if(aircraft.meetings, [&](const Meeting& meeting) { return meeting.station == station; });
  aircraft.meetings.insert(aircraft.meetings.end(), kept.begin(), kept.end());
}

void Locator::note_range(AircraftTrack& aircraft, int station, const Echo& echo, double expected_m) const {
  if (!echo.has_range()) return;
  // One stray echo must not end an aircraft.
  const double limit = 2 * cuts_.max_range_drift;
  const double sigmas = std::clamp((echo.range_m - expected_m) / echo.range_sigma_m, -limit, limit);
  double& drift = aircraft.receptions[station].range_drift;
  drift = support(aircraft) >= cuts_.secure_support ? 0 : std::lerp(drift, sigmas, cuts_.reception_gain);
}

/// Whether the aircraft is more likely made of the echoes of several than real.
bool Locator::is_mixed_up(const AircraftTrack& aircraft) const {
  if (support(aircraft) >= cuts_.secure_support) return false;
  const FlightState state = aircraft.filter.state();
  const Vec3 up = n_vector_of(position_of(state)).up;
  const auto is_swapped = [&](const Meeting& meeting) {
    return meeting.swapped.probability > cuts_.max_swap_probability;
  };
  const auto drifts = [&](const AircraftTrack::Reception& reception) {
    return std::abs(reception.range_drift) > cuts_.max_range_drift;
  };
  return aircraft.credibility.is_refuted() ||
         std::abs(dot(velocity_of(state), up)) - std::sqrt(variance_along(state, flight::velocity, up)) >
             cuts_.max_unchecked_climb_mps ||
         std::ranges::any_of(aircraft.meetings, is_swapped) || std::ranges::any_of(aircraft.receptions, drifts);
}

}  // namespace wakeline::tracking
