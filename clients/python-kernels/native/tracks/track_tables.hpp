#pragma once

#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/tracks/hit_slices.hpp"
#include "clients/python-kernels/native/tracks/table_steps.hpp"
#include "kernels/tracks/events.hpp"

namespace wakeline::python {

/// Collects the rows of tracks.csv and track_perigees.csv, and counts those of the tracks' hits and points.
class TrackTables {
 public:
  TrackTables(bool by_event, float field_tesla) : by_event_(by_event), field_tesla_(field_tesla) {}

  /// Adds the tracks of some events, and returns them in that order.
  std::vector<ListedTrack> add(std::span<const tracks::Event> events, const SliceWindow& window);

  /// Gives rows to the hits and points of tracks that have been added. Each has so many `points`.
  void place_hits(std::span<ListedTrack> listed, std::span<const std::int32_t> points);

  /// Returns the columns of the two tables, and the numbers of hits and of points.
  nb::tuple columns() const;

 private:
  struct TrackRow : tracks::Track, tracks::Momentum {
    std::int64_t number;
    std::int64_t event;  ///< The event's number, or its time in nanoseconds.
    std::int64_t own_t0_ns;
    std::int32_t tubes;
  };

  nb::dict track_columns() const;
  nb::dict perigee_columns() const;

  bool by_event_;
  float field_tesla_;
  std::vector<TrackRow> tracks_;
  std::int32_t hit_rows_ = 0;
  std::int32_t point_rows_ = 0;
};

}  // namespace wakeline::python
