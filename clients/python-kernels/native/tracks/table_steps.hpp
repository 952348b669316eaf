#pragma once

#include "clients/python-kernels/native/tracks/hit_steps.hpp"
#include "kernels/tracks/detector/drift.hpp"

/// The steps that write the rows of track_hits.csv and track_points.csv into a caller's arrays.
namespace wakeline::python {

/// An array of whole numbers of 64 bits, or of 32 if the caller's library has no others.
struct WholeColumn {
  void* data;
  bool is_wide;

  WAKELINE_HOST_DEVICE void set(int row, std::uint32_t value) const {
    if (is_wide) {
      static_cast<std::int64_t*>(data)[row] = value;
    } else {
      static_cast<std::uint32_t*>(data)[row] = value;
    }
  }
};

/// No hit is on two tracks, so each array has room for all the call's hits, or for all its points.
struct HitTables {
  WholeColumn track;
  WholeColumn row;
  WholeColumn tube_id;
  float* isochrone_cm;
  std::int32_t* side;
  WholeColumn point_track;
  WholeColumn point_row;
};

struct ListedTrack {
  double t0_ns;
  std::uint32_t first_hit;
  std::uint32_t hits;  ///< This includes its points.
  std::int32_t number;
  std::int32_t first_hit_row;
  std::int32_t first_point_row;
};

struct FoundHits {
  const ListedTrack* listed;
  const tracks::TrackHit* track_hits;
  WindowHits window;

  /// Calls `work` with the index in the window and the side of each hit of a track.
  template <class Work>
  WAKELINE_HOST_DEVICE void each(const ListedTrack& track, const Work& work) const {
    for (const tracks::TrackHit hit : std::span(track_hits + track.first_hit, track.hits))
      work(hit.bits >> 2, static_cast<int>(hit.bits & 3) - 1);
  }
};

struct CountPointsStep {
  FoundHits found;
  std::int32_t* points;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    points[index] = 0;
    found.each(found.listed[index], [&](std::uint32_t hit, int /*side*/) {
      points[index] += found.window.tubes[hit] == tracks::no_tube ? 1 : 0;
    });
  }
};

struct HitRowsStep {
  FoundHits found;
  const TubeEntry* tubes;
  tracks::Drift drift;
  float tube_radius_cm;
  int given_hits;
  HitTables tables;

  WAKELINE_HOST_DEVICE float isochrone_cm(std::uint32_t hit, double t0_ns) const {
    if (found.window.isochrones_cm != nullptr) return found.window.isochrones_cm[hit];
    return tracks::within(drift.isochrone_cm(static_cast<float>(found.window.times[hit] - t0_ns)), 0, tube_radius_cm);
  }

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const ListedTrack track = found.listed[index];
    int row = track.first_hit_row;
    int point_row = track.first_point_row;
    found.each(track, [&](std::uint32_t hit, int side) {
      const int source = found.window.sources[hit];
      if (source >= given_hits) {
        tables.point_track.set(point_row, track.number);
        tables.point_row.set(point_row++, source - given_hits);
        return;
      }
      tables.track.set(row, track.number);
      tables.row.set(row, source);
      tables.tube_id.set(row, tubes[found.window.tubes[hit]].id);
      tables.isochrone_cm[row] = isochrone_cm(hit, track.t0_ns);
      tables.side[row++] = side;
    });
  }
};

}  // namespace wakeline::python
