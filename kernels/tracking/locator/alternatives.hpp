#pragma once

#include <array>
#include <span>

#include "kernels/tracking/locator/map_cell.hpp"
#include "kernels/tracking/station/station_track.hpp"

/// What an aircraft's filter cannot know when it has no station to spare: other states that give the same echoes.
namespace wakeline::tracking {

/// Another state that an aircraft may have, less its estimate.
struct Alternative {
  Vec3 position_m{};
  Vec3 velocity_mps{};
  double probability = 0;
};

/// Adds the alternative's squared error to the covariance, as far as it is probable.
void allow_for(const Alternative& alternative, FlightState& state);

/// Sites on one line give an aircraft and its mirror image the same echoes. `normal` is that of `mirror_normal`.
Alternative mirror_image(const FlightState& state, const Vec3& normal);

/// Two aircraft that meet on a station's map may each leave with the other's echoes. Any three ellipses fit a state, so
/// only the flight that this implies can tell. Returns the state if the aircraft's own echoes are at `rival`.
/// `others` are the one or two other stations that hear it, and `met_velocity_mps` is its velocity as the two met.
Alternative after_swap(const FlightState& state, const Sites& sites, const MapPoint& rival,
                       std::span<const Sites* const> others, const Vec3& met_velocity_mps);

/// Returns the steps in position and in velocity if a neighbour has pulled one station's range or rate. The filter puts
/// such an error along the other two stations' ellipses if they cross that one's steeply, and else straight across it.
/// The caller gives them their probability.
std::array<Alternative, 4> after_pull(const FlightState& state, const Sites& sites, const MapPoint& pull,
                                      const Sites& second, const Sites& third);

/// Returns the steps in position and in velocity along these two stations' ellipses, if the third station's track is
/// another aircraft's with this probability.
std::array<Alternative, 2> without_third(const FlightState& state, const Sites& first, const Sites& second,
                                         double probability);

/// Two ellipses cross twice. Whether the aircraft is where the two places come together, and may leave by either.
bool may_change_sides(const FlightState& state, const Sites& first, const Sites& second);

/// Returns the other crossing, so long after the aircraft may have changed sides.
Alternative other_side(const FlightState& state, const Sites& first, const Sites& second, double open_s);

/// Two ranges leave one direction unmeasured. The filter learns of it only from the bend of a flight that it takes for
/// steady, so a slow change of speed misleads it. Returns the drift along it, so long after the last three ranges.
Alternative unmeasured_drift(const FlightState& state, const Sites& first, const Sites& second, double unfixed_s);

/// The same for one range and a bearing, which leave the height unmeasured.
Alternative unmeasured_height(const FlightState& state, const Sites& sites, double unfixed_s);

/// One range alone does not show a turn. Returns the drift along the ellipse, so long after the last fix.
Alternative unseen_turn(const FlightState& state, const Sites& sites, double unfixed_s);

/// One range changes alike in a turn to the left and in one to the right, and the filter follows only one of them.
/// Returns the steps along the ellipse, in position and in velocity, to the bearings of the station's own track.
std::array<Alternative, 2> toward_bearings(const FlightState& state, const Sites& sites, const BistaticState& track);

}  // namespace wakeline::tracking
