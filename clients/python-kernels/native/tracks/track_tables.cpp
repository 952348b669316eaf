#include "clients/python-kernels/native/tracks/track_tables.hpp"

#include <array>
#include <utility>

#include "clients/python-kernels/native/columns.hpp"

namespace wakeline::python {

std::vector<ListedTrack> TrackTables::add(std::span<const tracks::Event> events, const SliceWindow& window) {
  std::vector<ListedTrack> listed;
  for (const tracks::Event& event : events) {
    const std::int64_t key =
        window.placements[event.tracks[0].track->slice].shift + static_cast<std::int64_t>(event.whole_t0_ns());
    for (const tracks::TimedTrack& timed : event.tracks) {
      const tracks::Track& track = *timed.track;
      listed.push_back({timed.t0_ns, track.first_hit, track.hits, static_cast<std::int32_t>(tracks_.size())});
      tracks_.push_back({track, momentum_of(track, field_tesla_), listed.back().number, key,
                         key + std::lround(static_cast<float>(timed.t0_ns - event.whole_t0_ns()))});
    }
  }
  return listed;
}

void TrackTables::place_hits(std::span<ListedTrack> listed, std::span<const std::int32_t> points) {
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const std::int32_t tubes = tracks_[listed[i].number].tubes = static_cast<std::int32_t>(listed[i].hits) - points[i];
    listed[i].first_hit_row = std::exchange(hit_rows_, hit_rows_ + tubes);
    listed[i].first_point_row = std::exchange(point_rows_, point_rows_ + points[i]);
  }
}

nb::dict TrackTables::track_columns() const {
  const auto has = [](tracks::Track::Flag flag) {
    return [flag](const TrackRow& row) { return (row.flags & flag) != 0; };
  };
  Columns columns(tracks_);
  columns.add("track", &TrackRow::number)
      .add(by_event_ ? "event" : "t0_ns", by_event_ ? &TrackRow::event : &TrackRow::own_t0_ns)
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
  if (!by_event_) columns.add("t0_sigma_ns", &TrackRow::t0_sigma_ns).add("event_t0_ns", &TrackRow::event);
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
  return nb::make_tuple(track_columns(), perigee_columns(), hit_rows_, point_rows_);
}

}  // namespace wakeline::python
