#pragma once

#include <map>

#include "clients/python-kernels/native/tracks/sorted_hits.hpp"
#include "clients/python-kernels/native/tracks/track_tables.hpp"

namespace wakeline::python {

struct TrackSettings {
  tracks::FinderSettings finder;
  double tube_radius_cm = 0;
  float event_slack_ns = 5;
};

struct StrawTracker : TrackSettings {
  tracks::Geometry geometry;
  tracks::DriftTable drift;
  tracks::Neighbours neighbours;
};

/// One call's search. The Python side keeps the arrays of `hit_tables` alive.
struct TrackSearch {
  int card;
  int given_hits;
  HitTables hit_tables;
  TrackTables tables;
  std::int64_t masked_hits = 0;
  std::int64_t flooded_hits = 0;
  std::int64_t number = 0;  ///< It counts the searches of the plan.
};

/// Searches the hits of a call, one window at a time.
class TrackPlan {
 public:
  TrackPlan(Backend backend, const StrawTracker& tracker);

  /// Returns a copy of some of the host's bytes in the back end's memory. Each of a call's columns has a `place`.
  const void* upload_column(int place, std::span<const std::byte> bytes, Stream& stream);

  /// Queues the search of the last window, after it has finished the others. Returns whether all values are valid.
  bool start(const GivenHits& given, TrackSearch& search, Stream& stream);

  /// Completes the tables of the latest search. The work that `start` has queued must have ended.
  void finish(TrackSearch& search);

 private:
  tracks::Finder& finder_for(bool use_isochrones, Backend backend);
  void start_window(SliceWindow window, Stream& stream);
  void finish_window(TrackSearch& search, Stream& stream);
  std::span<const tracks::Event> own_events();

  const StrawTracker& tracker_;
  Buffer<TubeEntry> tubes_;
  Buffer<float> drift_cm_;
  /// The caller's stream may be gone, or busy with later work, when a result is read.
  Stream own_stream_;
  std::map<int, Buffer<std::byte>> uploads_;
  SortedHits sorted_;
  std::map<bool, tracks::Finder> finders_;
  tracks::EventBuilder events_;
  Buffer<ListedTrack> listed_;
  Buffer<std::int32_t> point_counts_;

  std::int64_t searches_ = 0;
  tracks::Finder* finder_ = nullptr;
  SliceWindow window_;
  WindowHits window_hits_{};
  bool is_window_open_ = false;
};

}  // namespace wakeline::python
