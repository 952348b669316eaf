#pragma once

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/tracks/hit_slices.hpp"
#include "kernels/tracks/events.hpp"

namespace wakeline::python {

/// Collects the rows of tracks.csv, track_perigees.csv, track_hits.csv and track_points.csv.
class TrackTables {
 public:
  /// With events, `drift` is null.
  TrackTables(const tracks::Geometry& geometry, const tracks::DriftTable* drift, float field_tesla)
      : geometry_(geometry), drift_(drift), field_tesla_(field_tesla) {}

  void add(const tracks::Event& event, const SliceWindow& window, std::span<const tracks::TrackHit> track_hits);

  /// Returns the columns of the four tables.
  nb::tuple columns() const;

 private:
  struct TrackRow : tracks::Track, tracks::Momentum {
    std::int64_t number;
    std::int64_t event;  ///< The event's number, or its time in nanoseconds.
    std::int64_t own_t0_ns;
    std::int32_t tubes;
  };

  struct HitRow {
    std::int64_t track;
    std::int64_t row;
    std::int64_t tube_id;
    float isochrone_cm;
    std::int32_t side;
  };

  nb::dict track_columns() const;
  nb::dict perigee_columns() const;

  const tracks::Geometry& geometry_;
  const tracks::DriftTable* drift_;
  float field_tesla_;
  std::vector<TrackRow> tracks_;
  std::vector<HitRow> hits_;
  std::vector<HitRow> points_;
};

}  // namespace wakeline::python
