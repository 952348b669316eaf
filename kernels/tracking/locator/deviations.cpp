// How the locator keeps an aircraft's deviations true while it has no station to spare.
#include <algorithm>

#include "kernels/tracking/locator/locator.hpp"

namespace wakeline::tracking {

void Locator::check_side(AircraftTrack& aircraft) const {
  const std::vector<const Sites*> sites = hearing_sites(aircraft);
  if (std::ssize(sites) >= fixing_support || has_bearing(aircraft)) {
    aircraft.side_open_ns.reset();
  } else if (sites.size() == 2 && !aircraft.side_open_ns &&
             may_change_sides(stated_state(aircraft, time_ns_), *sites[0], *sites[1])) {
    aircraft.side_open_ns = time_ns_;
  }
}

void Locator::note_blend(AircraftTrack& aircraft, int station, const MapPoint& expected,
                         std::span<const TrackPoint> tracks, std::span<const MapPoint> all_aircraft) const {
  AircraftTrack::Reception& reception = aircraft.receptions[station];
  if (support(aircraft) >= cuts_.secure_support) return;
  const auto pulls = [&](const MapPoint& point) {
    return stations_[station].cell.holds(expected, point, cuts_.pull_reach);
  };
  const auto is_other = [&](const TrackPoint& track) { return track.id != reception.track && pulls(track.point); };
  if (std::ranges::any_of(tracks, is_other) || std::ranges::count_if(all_aircraft, pulls) > 1) reception.blend = 1;
}

/// A neighbour that pulls one of three echoes moves the aircraft, and leaves no error to show for it. The neighbour may
/// have no track of its own, which is the more likely the more tracks the station has. Or one of the three
/// tracks may be another aircraft's altogether.
void Locator::allow_for_others(const AircraftTrack& aircraft, FlightState& state) const {
  if (support(aircraft) >= cuts_.secure_support || has_bearing(aircraft)) return;
  const std::vector<int> three = last_three_stations(aircraft);
  if (three.size() < 3) return;
  for (std::size_t index = 0; index < 3; ++index) {
    const Station& station = stations_[three[index]];
    const auto others = std::ranges::count_if(station.tracker.tracks(), &StationTrack::confirmed) - 1;
    const double probability =
        std::max(cuts_.pull_probability * aircraft.receptions[three[index]].blend,
                 cuts_.untracked_fraction * station.cell.chance_of_blend(static_cast<int>(others)));
    const Sites& second = sites_[three[(index + 1) % 3]];
    const Sites& third = sites_[three[(index + 2) % 3]];
    for (const Alternative& step : without_third(state, second, third, aircraft.credibility.doubt() / 3))
      allow_for(step, state);
    for (Alternative pulled : after_pull(state, sites_[three[index]], station.cell.pull(), second, third)) {
      pulled.probability = probability;
      allow_for(pulled, state);
    }
  }
}

/// Up to three stations of different groups, which have heard the aircraft last.
std::vector<int> Locator::last_three_stations(const AircraftTrack& aircraft) const {
  std::vector<int> heard;
  for (int station = 0; station < std::ssize(stations_); ++station) {
    if (aircraft.receptions[station].last_hit_ns) heard.push_back(station);
  }
  std::ranges::stable_sort(heard, std::greater(),
                           [&](int station) { return aircraft.receptions[station].last_hit_ns; });
  std::vector<int> three;
  for (const int station : heard) {
    const auto has_its_group = [&](int other) { return groups_[other] == groups_[station]; };
    if (three.size() < 3 && std::ranges::none_of(three, has_its_group)) three.push_back(station);
  }
  return three;
}

/// The filter's state at this time, with the deviations that its alternatives add.
FlightState Locator::stated_state(const AircraftTrack& aircraft, std::int64_t time_ns) const {
  AircraftFilter filter = aircraft.filter;
  filter.predict(seconds_between(time_ns_, time_ns));
  FlightState state = filter.state();
  for (const Meeting& meeting : aircraft.meetings) {
    if (is_live(meeting.station)) allow_for(meeting.swapped, state);
  }
  const std::vector<const Sites*> sites = hearing_sites(aircraft);
  allow_for_others(aircraft, state);
  if (may_be_mirrored(aircraft)) allow_for(mirror_image(state, *mirror_normal_), state);
  if (std::ssize(sites) >= fixing_support) return state;
  const double unfixed_s =
      aircraft.last_three_ns ? seconds_between(*aircraft.last_three_ns, time_ns) : geometry::unlimited;
  if (sites.size() == 2) {
    allow_for(unmeasured_drift(state, *sites[0], *sites[1], unfixed_s), state);
    if (aircraft.side_open_ns)
      allow_for(other_side(state, *sites[0], *sites[1], seconds_between(*aircraft.side_open_ns, time_ns)), state);
    return state;
  }
  // This is the station that heard it last.
  const auto last = std::ranges::max_element(aircraft.receptions, {}, &AircraftTrack::Reception::last_hit_ns);
  const auto station = static_cast<std::size_t>(last - aircraft.receptions.begin());
  const StationTracker& tracker = stations_[station].tracker;
  allow_for(unmeasured_height(state, sites_[station], unfixed_s), state);
  const auto track = std::ranges::find(tracker.tracks(), last->track, &StationTrack::id);
  if (track != tracker.tracks().end() && track->has_bearing) {
    const BistaticState own = track->state(seconds_between(*tracker.time_ns(), time_ns));
    for (const Alternative& step : toward_bearings(state, sites_[station], own)) allow_for(step, state);
  } else {
    allow_for(unseen_turn(state, sites_[station], seconds_between(aircraft.last_fix_ns, time_ns)), state);
  }
  return state;
}

}  // namespace wakeline::tracking
