#include "clients/python-kernels/native/tracks/track_plan.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "common/compute/each.hpp"

namespace wakeline::python {
namespace {

std::vector<TubeEntry> entries_of(const tracks::Geometry& geometry) {
  std::vector<TubeEntry> entries;
  entries.reserve(geometry.tubes.size());
  for (const tracks::Tube& tube : geometry.tubes)
    entries.push_back({tube.id, static_cast<std::int32_t>(std::lround(tube.time_offset_ns)), tube.masked});
  return entries;
}

}  // namespace

TrackPlan::TrackPlan(Backend backend, const StrawTracker& tracker)
    : tracker_(tracker),
      tubes_(upload(backend, entries_of(tracker.geometry))),
      drift_cm_(upload(backend, tracker.drift.isochrones_cm())),
      own_stream_(backend) {}

const void* TrackPlan::upload_column(int place, std::span<const std::byte> bytes, Stream& stream) {
  if (stream.backend() == Backend::cpu) return bytes.data();
  std::byte* const copy = uploads_[place].at_least(Memory::gpu, bytes.size());
  stream.copy(copy, bytes.data(), bytes.size());
  return copy;
}

bool TrackPlan::start(const GivenHits& given, TrackSearch& search, Stream& stream) {
  search.number = ++searches_;
  is_window_open_ = false;
  const int reach = given.by_event ? 0 : tracks::reach_ns(tracker_.drift);
  // After this wait, no earlier search reads the pinned memory that a Finder's start writes.
  const std::optional<SortedHits::Cuts> cuts = sorted_.cut(given, tubes_.span(), reach, stream);
  if (!cuts) return false;
  HitSlices slices(cuts->slices, reach, [&](const SliceOutline& slice) {
    return sorted_.is_flood(slice, tracker_.geometry, given.by_event ? 0 : tracker_.drift.longest_ns(), stream);
  });
  search.masked_hits = cuts->masked_hits;
  search.flooded_hits = slices.flooded_hits();
  finder_ = &finder_for(!given.by_event || given.isochrones_cm.rows > 0, stream.backend());
  while (!slices.at_end()) {
    finish_window(search, stream);
    start_window(slices.next_window(tracker_.finder.method), stream);
  }
  return true;
}

void TrackPlan::finish(TrackSearch& search) {
  if (search.number != searches_) throw std::runtime_error("an earlier error has lost these tracks; search again");
  search.number = 0;
  finish_window(search, own_stream_);
  own_stream_.wait();
}

tracks::Finder& TrackPlan::finder_for(bool use_isochrones, Backend backend) {
  tracks::FinderSettings settings = tracker_.finder;
  settings.use_isochrones = use_isochrones;
  return finders_.try_emplace(use_isochrones, backend, tracker_.geometry, tracker_.neighbours, tracker_.drift, settings)
      .first->second;
}

void TrackPlan::start_window(SliceWindow window, Stream& stream) {
  window_ = std::move(window);
  const WindowHits& hits = window_hits_ = sorted_.window(window_.placements, stream);
  const auto span = [&](const auto* values) { return std::span(values, values == nullptr ? 0 : window_.hits()); };
  finder_->start(
      {span(hits.times), span(hits.tubes), span(hits.isochrones_cm), span(hits.points), span(hits.sigmas_cm)},
      window_.slices, {}, stream, false, window_.reaches);
  is_window_open_ = true;
}

void TrackPlan::finish_window(TrackSearch& search, Stream& stream) {
  if (!std::exchange(is_window_open_, false)) return;
  const tracks::FinderResult result = finder_->finish(stream, false);
  events_.take(result.tracks);
  std::vector<ListedTrack> listed = search.tables.add(own_events(), window_);
  const auto count = static_cast<int>(listed.size());
  const auto send = [&] { return FoundHits{refill(listed_, listed, stream), result.track_hits.data(), window_hits_}; };
  std::vector<std::int32_t> points(listed.size());
  if (window_hits_.points != nullptr) {
    const std::span counts(point_counts_.at_least(working_memory(stream.backend()), listed.size()), listed.size());
    stream.run(Each<CountPointsStep>{{send(), counts.data()}, count});
    points = download(counts, stream);
  }
  search.tables.place_hits(listed, points);
  stream.run(Each<HitRowsStep>{{send(),
                                tubes_.data(),
                                {drift_cm_.data(), tracker_.drift.longest_ns()},
                                tracker_.geometry.layout.tube_radius_cm,
                                search.given_hits,
                                search.hit_tables},
                               count});
}

std::span<const tracks::Event> TrackPlan::own_events() {
  if (window_hits_.isochrones_cm != nullptr) return events_.by_slice();
  const int reach_ns = tracks::reach_ns(tracker_.drift);
  std::vector<std::int32_t> indices(window_.slices.size());
  std::iota(indices.begin(), indices.end(), 0);
  events_.keep_own(window_.first_times, indices, window_.slices_before, window_.slices_after, reach_ns);
  return events_.by_time(tracker_.event_slack_ns, reach_ns);
}

}  // namespace wakeline::python
