#include "clients/python-kernels/native/tracks/track_tables.hpp"

#include <array>

#include "clients/python-kernels/native/columns.hpp"

namespace wakeline::python {

void TrackTables::add(const tracks::Event& event, const SliceWindow& window,
                      std::span<const tracks::TrackHit> track_hits) {
  const std::int64_t key = window.shifts[event.tracks[0].track->slice] + static_cast<std::int64_t>(event.whole_t0_ns());
  for (const tracks::TimedTrack& timed : event.tracks) {
    const tracks::Track& track = *timed.track;
    const std::int64_t number = std::ssize(tracks_);
    const std::size_t hits_before = hits_.size();
    for (const tracks::TrackHit track_hit : track_hits.subspan(track.first_hit, track.hits)) {
      const GivenHit& hit = *window.hits[track_hit.index()];
      if (hit.tube == tracks::no_tube) {
        points_.push_back({number, hit.row});
        continue;
      }
      const double drift_ns = window.times[track_hit.index()] - timed.t0_ns;
      const float isochrone_cm =
          drift_ == nullptr ? hit.isochrone_cm : drift_->stated_isochrone_cm(drift_ns, geometry_.layout.tube_radius_cm);
      hits_.push_back({number, hit.row, geometry_.tubes[hit.tube].id, isochrone_cm, track_hit.side()});
    }
    tracks_.push_back({track, momentum_of(track, field_tesla_), number, key,
                       key + std::lround(static_cast<float>(timed.t0_ns - event.whole_t0_ns())),
                       static_cast<std::int32_t>(hits_.size() - hits_before)});
  }
}

nb::dict TrackTables::track_columns() const {
  const auto has = [](tracks::Track::Flag flag) {
    return [flag](const TrackRow& row) { return (row.flags & flag) != 0; };
  };
  Columns columns(tracks_);
  columns.add("track", &TrackRow::number)
      .add(drift_ == nullptr ? "event" : "t0_ns", drift_ == nullptr ? &TrackRow::event : &TrackRow::own_t0_ns)
      .add("charge", &TrackRow::charge)
      .add("pt_gev", &TrackRow::pt)
      .add("phi_rad", &TrackRow::phi_rad)
      .add("pz_gev", &TrackRow::pz)
      .add("pt_sigma_gev", &TrackRow::pt_sigma)
      .add("phi_sigma_rad", &TrackRow::phi_sigma_rad)
      .add("pz_sigma_gev", &TrackRow::pz_sigma)
      .add("x_cm", &TrackRow::x_cm)
      .add("y_cm", &TrackRow::y_cm)
      .add("z_cm", &TrackRow::z_cm)
      .add("curvature_per_cm", &TrackRow::curvature_per_cm)
      .add("dip", &TrackRow::dip)
      .add("chi2", &TrackRow::chi2)
      .add("degrees_of_freedom", &TrackRow::ndf)
      .add("hits", &TrackRow::tubes)
      .add("primary", has(tracks::Track::primary))
      .add("looper", has(tracks::Track::looper))
      .add("rough", has(tracks::Track::rough));
  if (drift_ != nullptr) columns.add("t0_sigma_ns", &TrackRow::t0_sigma_ns).add("event_t0_ns", &TrackRow::event);
  return columns.dict();
}

nb::dict TrackTables::perigee_columns() const {
  using tracks::Perigee;
  const auto part = [](float Perigee::* member) {
    return [member](const TrackRow& row) { return row.perigee.*member; };
  };
  Columns columns(tracks_);
  columns.add("track", &TrackRow::number)
      .add("d0_cm", part(&Perigee::d0_cm))
      .add("phi_rad", part(&Perigee::phi_rad))
      .add("curvature_per_cm", part(&Perigee::curvature_per_cm))
      .add("z0_cm", part(&Perigee::z0_cm))
      .add("dip", part(&Perigee::dip));
  const std::array<std::string, 5> names{"d0", "phi", "curvature", "z0", "dip"};
  constexpr std::size_t planar_names = 3;
  for (std::size_t i = 0, element = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j, ++element) {
      columns.add(("cov_" + names[i] + "_" + names[j]).c_str(), [&](const TrackRow& row) {
        return i < planar_names || std::isfinite(row.perigee.z0_cm) ? row.perigee.covariance[element] : NAN;
      });
    }
  }
  return columns.dict();
}

nb::tuple TrackTables::columns() const {
  return nb::make_tuple(track_columns(), perigee_columns(),
                        Columns(hits_)
                            .add("track", &HitRow::track)
                            .add("row", &HitRow::row)
                            .add("tube_id", &HitRow::tube_id)
                            .add("isochrone_cm", &HitRow::isochrone_cm)
                            .add("side", &HitRow::side)
                            .dict(),
                        Columns(points_).add("track", &HitRow::track).add("row", &HitRow::row).dict());
}

}  // namespace wakeline::python
