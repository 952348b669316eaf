#include "services/tracks/finder/track_results.hpp"

#include <algorithm>
#include <map>

#include "common/compute/threads.hpp"

namespace wakeline::tracks {
namespace {

constexpr std::array array_columns{"charge",        "pt_gev", "pt_sigma_gev", "phi_rad",
                                   "phi_sigma_rad", "pz_gev", "pz_sigma_gev", "x_cm",
                                   "y_cm",          "z_cm",   "chi2",         "degrees_of_freedom"};

void describe_perigee(const Perigee& perigee, v1::Perigee& into) {
  into.set_d0_cm(perigee.d0_cm);
  into.set_phi_rad(perigee.phi_rad);
  into.set_curvature_per_cm(perigee.curvature_per_cm);
  const bool has_z = std::isfinite(perigee.z0_cm);
  constexpr int planar_elements = 6;
  into.mutable_covariance()->Add(perigee.covariance.begin(),
                                 has_z ? perigee.covariance.end() : perigee.covariance.begin() + planar_elements);
  if (!has_z) return;
  into.set_z0_cm(perigee.z0_cm);
  into.set_dip(perigee.dip);
}

}  // namespace

std::int64_t TrackResults::key_of(const Event& event) const {
  return window.shifts[event.tracks[0].track->slice] + static_cast<std::int64_t>(event.whole_t0_ns());
}

float TrackResults::isochrone_cm(std::size_t hit, double t0_ns) const {
  if (window.body.by_event()) return window.hits.isochrones_cm.empty() ? 0 : window.hits.isochrones_cm[hit];
  return detector.drift.stated_isochrone_cm(window.hits.times_ns[hit] - t0_ns, detector.geometry.layout.tube_radius_cm);
}

void TrackResults::describe_hits(const TimedTrack& timed, v1::Track& into) const {
  for (const TrackHit track_hit : hits_of(*timed.track)) {
    const std::uint32_t hit = track_hit.index();
    v1::TrackHits& list = is_point(hit) ? *into.mutable_points() : *into.mutable_tubes();
    list.add_rows(window.row(hit));
    list.add_inputs(window.input(hit));
    if (is_point(hit)) continue;
    list.add_ids(detector.geometry.tubes[window.hits.tubes[hit]].id);
    list.add_isochrones_cm(isochrone_cm(hit, timed.t0_ns));
    list.add_sides(track_hit.side());
  }
}

void TrackResults::describe(const Event& event, v1::Event& into) const {
  window.body.by_event() ? into.set_number(key_of(event)) : into.set_t0_ns(key_of(event));
  into.set_t0_sigma_ns(event.sigma_ns);
  for (const TimedTrack& timed : event.tracks) {
    const Track& track = *timed.track;
    const Momentum momentum = momentum_of(track, detector.field_tesla);
    v1::Track& out = *into.add_tracks();
    const auto if_known = [&](void (v1::Track::*set)(float), float value) {
      if (std::isfinite(value)) (out.*set)(value);
    };
    out.set_charge(momentum.charge);
    if_known(&v1::Track::set_pt_gev, momentum.pt);
    if_known(&v1::Track::set_pt_sigma_gev, momentum.pt_sigma);
    if_known(&v1::Track::set_pz_gev, momentum.pz);
    if_known(&v1::Track::set_pz_sigma_gev, momentum.pz_sigma);
    if_known(&v1::Track::set_z_cm, track.z_cm);
    if_known(&v1::Track::set_dip, track.dip);
    out.set_phi_rad(track.phi_rad);
    out.set_phi_sigma_rad(track.phi_sigma_rad);
    out.set_x_cm(track.x_cm);
    out.set_y_cm(track.y_cm);
    out.set_curvature_per_cm(track.curvature_per_cm);
    out.set_length_cm(track.length_cm);
    out.set_t0_offset_ns(static_cast<float>(timed.t0_ns - event.whole_t0_ns()));
    out.set_t0_sigma_ns(window.body.by_event() ? 0 : track.t0_sigma_ns);
    out.set_chi2(track.chi2);
    out.set_degrees_of_freedom(track.ndf);
    out.set_primary((track.flags & Track::primary) != 0);
    out.set_looper((track.flags & Track::looper) != 0);
    out.set_rough((track.flags & Track::rough) != 0);
    describe_perigee(track.perigee, *out.mutable_perigee());
    describe_hits(timed, out);
  }
}

v1::Tracks TrackResults::message() const {
  v1::Tracks all;
  for (const Event& event : events) describe(event, *all.add_events());
  all.set_by_event(window.body.by_event());
  all.set_complete_before(window.body.complete_before());
  all.set_last_time(window.body.last_time());
  *all.mutable_lost() = window.body.lost();
  return all;
}

/// Where the next track goes in each array.
struct TrackResults::Cursors {
  std::int64_t* key;
  float* values;
  std::uint16_t* count;
  std::uint32_t* rows;
  std::uint8_t* inputs;  ///< It is null if there is only one input.
};

void TrackResults::pack(const Event& event, Cursors& next) const {
  next.key = std::fill_n(next.key, event.tracks.size(), key_of(event));
  for (const TimedTrack& timed : event.tracks) {
    const Track& track = *timed.track;
    const Momentum momentum = momentum_of(track, detector.field_tesla);
    const std::array<float, array_columns.size()> row{static_cast<float>(momentum.charge),
                                                      momentum.pt,
                                                      momentum.pt_sigma,
                                                      track.phi_rad,
                                                      track.phi_sigma_rad,
                                                      momentum.pz,
                                                      momentum.pz_sigma,
                                                      track.x_cm,
                                                      track.y_cm,
                                                      track.z_cm,
                                                      track.chi2,
                                                      static_cast<float>(track.ndf)};
    next.values = std::ranges::copy(row, next.values).out;
    *next.count++ = track.hits;
    for (const TrackHit track_hit : hits_of(track)) *next.rows++ = window.row(track_hit.index());
    for (std::size_t i = 0; next.inputs != nullptr && i < track.hits; ++i)
      *next.inputs++ = window.input(hits_of(track)[i].index());
  }
}

void TrackResults::pack_arrays(Bunch& bunch, FramePool& pool) const {
  v1::TrackArrays body;
  for (const char* column : array_columns) body.add_columns(column);
  body.set_by_event(window.body.by_event());
  *body.mutable_lost() = window.body.lost();
  bunch.set_body(body);

  constexpr std::size_t part_events = 512;
  std::vector<std::pair<std::size_t, std::size_t>> starts;
  std::size_t count = 0;
  std::size_t hits = 0;
  for (std::size_t i = 0; i < events.size(); i += part_events) {
    starts.emplace_back(count, hits);
    const Event& last = events[std::min(events.size(), i + part_events) - 1];
    const std::span tracks(events[i].tracks.data(), std::to_address(last.tracks.end()));
    count += tracks.size();
    for (const TimedTrack& timed : tracks) hits += timed.hits;
  }
  const Cursors first{add_array<std::int64_t>(bunch, "events", pool, count).data(),
                      add_array<float>(bunch, "tracks", pool, count, array_columns.size()).data(),
                      add_array<std::uint16_t>(bunch, "hit_counts", pool, count).data(),
                      add_array<std::uint32_t>(bunch, "rows", pool, hits).data(),
                      window.one_input ? nullptr : add_array<std::uint8_t>(bunch, "inputs", pool, hits).data()};
  on_few_threads(starts.size(), [&](std::size_t part) {
    const auto [track, hit] = starts[part];
    Cursors next{first.key + track, first.values + track * array_columns.size(), first.count + track, first.rows + hit,
                 window.one_input ? nullptr : first.inputs + hit};
    for (std::size_t i = part * part_events; i < std::min(events.size(), (part + 1) * part_events); ++i)
      pack(events[i], next);
  });
}

void TrackResults::pack_perigees(Bunch& bunch, FramePool& pool) const {
  std::vector<Perigee> perigees;
  for (const Event& event : events) {
    for (const TimedTrack& timed : event.tracks) perigees.push_back(timed.track->perigee);
  }
  bunch.set_body(v1::PerigeeArrays());
  add_rows<float>(bunch, "perigees", pool, perigees);
}

void TrackResults::pack_display(Bunch& bunch, FramePool& pool) const {
  const Geometry& geometry = detector.geometry;
  v1::EventDisplay body;
  body.set_tube_radius_cm(geometry.layout.tube_radius_cm);
  const Event event = events.empty() ? Event{} : std::ranges::max(events, {}, [](const Event& other) {
    constexpr std::size_t max_shown_tracks = 8;
    return other.tracks.size() > max_shown_tracks ? 0 : other.tracks.size();
  });
  if (!events.empty()) describe(event, *body.mutable_event());
  bunch.set_body(body);

  std::map<std::size_t, int> owners;
  for (int i = 0; i < std::ssize(event.tracks); ++i) {
    for (const TrackHit track_hit : hits_of(*event.tracks[i].track)) owners[track_hit.index()] = i;
  }
  const std::span times = window.hits.times_ns;
  const double end_ns = event.t0_ns + (window.body.by_event() ? 0 : detector.drift.longest_ns());
  for (auto time = std::ranges::lower_bound(times, event.t0_ns); time != times.end() && *time <= end_ns; ++time)
    owners.try_emplace(time - times.begin(), -1);

  std::vector<std::array<float, 4>> hits;
  for (const auto& [hit, owner] : owners) {
    if (is_point(hit)) {
      if (!window.hits.points.empty())
        hits.push_back({window.hits.points[hit].x_cm, window.hits.points[hit].y_cm, NAN, static_cast<float>(owner)});
      continue;
    }
    const Wire& wire = geometry.wires[window.hits.tubes[hit]];
    geometry::Vec2 position = wire.middle;
    // A skewed wire is shown at the height at which its track passes it.
    for (int step = 0; step < 3 && owner >= 0 && std::isfinite(event.tracks[owner].track->dip); ++step) {
      const Track& track = *event.tracks[owner].track;
      const Circle circle{{track.x_cm, track.y_cm}, heading(track.phi_rad), track.curvature_per_cm};
      const float z_cm =
          track.z_cm + track.dip * (track.length_cm / 2 + circle.advanced(track.length_cm / 2).along(position));
      position = wire.at(std::clamp(z_cm, wire.z_cm - wire.half_z_cm, wire.z_cm + wire.half_z_cm));
    }
    hits.push_back({position.x, position.y, isochrone_cm(hit, event.t0_ns), static_cast<float>(owner)});
  }
  std::vector<std::array<float, 3>> tubes;
  for (const Wire& wire : geometry.wires) tubes.push_back({wire.middle.x, wire.middle.y, wire.skewed ? 1.F : 0.F});
  add_rows<float>(bunch, "tubes", pool, tubes);
  add_rows<float>(bunch, "hits", pool, hits);
}

}  // namespace wakeline::tracks
