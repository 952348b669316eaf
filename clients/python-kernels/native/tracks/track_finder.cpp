#include <array>
#include <cmath>
#include <utility>

#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/columns.hpp"
#include "clients/python-kernels/native/options.hpp"
#include "clients/python-kernels/native/plans.hpp"
#include "clients/python-kernels/native/tracks/track_tables.hpp"

namespace wakeline::python {
namespace {

/// Each row has the members of a Tube, in their order. With no rows, the barrel is like PANDA's.
std::vector<tracks::Tube> tubes_of(const HostArray<double>& table) {
  if (table.size() == 0) return tracks::panda_like_tubes();
  std::vector<tracks::Tube> tubes;
  for (std::size_t i = 0; i < table.shape(0); ++i) {
    const double* const row = table.data() + i * table.shape(1);
    tubes.push_back({static_cast<std::uint32_t>(row[0]), row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8],
                     row[9] != 0});
  }
  return tubes;
}

template <class Make>
auto made_from(const std::string& argument, const Make& make) try {
  return make();
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument(argument + " " + error.what());
}

struct TrackSettings {
  explicit TrackSettings(const nb::dict& keywords) {
    Options options(keywords);
    options.read(finder.field_tesla, "field", -20, 20);
    options.read(tube_radius_cm, "tube_radius", 0.01, 100);
    options.read(finder.dead_time_ns, "dead_time", 0, 1e5);
    options.read(finder.beam.position.x, "beam_x", -10, 10);
    options.read(finder.beam.position.y, "beam_y", -10, 10);
    options.read(finder.beam.z_cm, "beam_z", -1000, 1000);
    options.read(finder.beam.size_cm, "beam_size", 0, 10);
    options.read(finder.beam.length_cm, "beam_length", 1e-3, 1000);
    std::string method = "default";
    finder.method = static_cast<tracks::Method>(
        options.read(method, "method", {"default", "triplet", "line-hough", "circle-hough"}));
    options.read(finder.resolution_cm, "resolution", 1e-4, 1);
    options.read(finder.scattering, "scattering", 0, 100);
    options.read(finder.min_tubes, "least_tubes", 5, 32);
    options.read(event_slack_ns, "event_slack", 0, 1e4);
    options.refuse_others();
  }

  tracks::FinderSettings finder;
  double tube_radius_cm = 0;
  float event_slack_ns = 5;
};

struct StrawTracker : TrackSettings {
  StrawTracker(const TrackSettings& settings, std::vector<tracks::Tube> tubes,
               std::span<const tracks::DriftPoint> drift_points)
      : TrackSettings(settings),
        geometry(made_from("tubes", [&] { return tracks::Geometry(std::move(tubes), tube_radius_cm); })),
        drift(made_from("drift", [&] { return tracks::DriftTable(drift_points, geometry.layout.tube_radius_cm); })),
        neighbours(geometry) {}

  tracks::Geometry geometry;
  tracks::DriftTable drift;
  tracks::Neighbours neighbours;
};

/// Which of the optional values a call's hits have.
struct HitKinds {
  bool by_event;
  bool isochrones;
  bool sigmas;
  bool points;
};

class TrackPlan {
 public:
  TrackPlan(Backend /*backend*/, const StrawTracker& tracker) : tracker_(tracker) {}

  void search(const SliceWindow& window, const HitKinds& kinds, TrackTables& tables, Stream& stream) {
    const auto column = [&]<class T>(bool is_given, Buffer<T>& buffer, T GivenHit::* member) {
      std::vector<T> values;
      for (std::size_t i = 0; is_given && i < window.hits.size(); ++i) values.push_back(window.hits[i]->*member);
      return std::span<const T>(refill(buffer, values, stream), values.size());
    };
    const tracks::Hits hits{{refill(times_, window.times, stream), window.times.size()},
                            column(true, tubes_, &GivenHit::tube),
                            column(kinds.by_event, isochrones_cm_, &GivenHit::isochrone_cm),
                            column(kinds.points, points_, &GivenHit::point),
                            column(kinds.sigmas, sigmas_cm_, &GivenHit::sigma_cm)};
    tracks::Finder& finder = finder_for(!kinds.by_event || kinds.isochrones, stream.backend());
    finder.start(hits, window.slices, window.times, stream);
    const tracks::FinderResult found = finder.finish(stream);
    events_.take(found.tracks);
    for (const tracks::Event& event : kinds.by_event ? events_.by_slice() : own_events(window))
      tables.add(event, window, found.track_hits);
  }

 private:
  tracks::Finder& finder_for(bool use_isochrones, Backend backend) {
    tracks::FinderSettings settings = tracker_.finder;
    settings.use_isochrones = use_isochrones;
    return finders_
        .try_emplace(use_isochrones, backend, tracker_.geometry, tracker_.neighbours, tracker_.drift, settings)
        .first->second;
  }

  std::span<const tracks::Event> own_events(const SliceWindow& window) {
    const int reach_ns = tracks::reach_ns(tracker_.drift);
    events_.keep_own(window.times, window.starts, window.slices_before, window.slices_after, reach_ns);
    return events_.by_time(tracker_.event_slack_ns, reach_ns);
  }

  const StrawTracker& tracker_;
  std::map<bool, tracks::Finder> finders_;
  tracks::EventBuilder events_;
  Buffer<std::int32_t> times_;
  Buffer<std::uint16_t> tubes_;
  Buffer<float> isochrones_cm_;
  Buffer<float> sigmas_cm_;
  Buffer<tracks::SpacePoint> points_;
};

/// The Python side has checked the arrays' shapes. An optional one that is not given is empty.
class TrackFinder {
 public:
  TrackFinder(const HostArray<double>& tubes, const HostArray<double>& drift, const nb::dict& keywords)
      : plans_({TrackSettings(keywords),
                tubes_of(tubes),
                {reinterpret_cast<const tracks::DriftPoint*>(drift.data()), drift.size() / 2}}) {}

  double tube_radius_cm() const { return plans_.settings().geometry.layout.tube_radius_cm; }

  nb::dict tubes() const {
    using tracks::Tube;
    return Columns(plans_.settings().geometry.tubes)
        .add("tube_id", [](const Tube& tube) { return std::int64_t{tube.id}; })
        .add("x_cm", &Tube::x_cm)
        .add("y_cm", &Tube::y_cm)
        .add("z_cm", &Tube::z_cm)
        .add("wire_x", &Tube::wire_x)
        .add("wire_y", &Tube::wire_y)
        .add("wire_z", &Tube::wire_z)
        .add("half_length_cm", &Tube::half_length_cm)
        .add("time_offset_ns", &Tube::time_offset_ns)
        .add("mask", &Tube::masked)
        .dict();
  }

  /// Returns the columns of the four tables, and the numbers of masked and of flooded hits.
  nb::tuple apply(nb::handle python_call, bool by_event, const HostArray<std::int64_t>& times,
                  const HostArray<std::int64_t>& tube_ids, const HostArray<float>& isochrones_cm,
                  const HostArray<float>& sigmas_cm, const HostArray<std::int64_t>& point_times,
                  const HostArray<float>& points_cm) {
    const Call call(python_call);
    const StrawTracker& tracker = plans_.settings();
    const HitKinds kinds{by_event, isochrones_cm.size() > 0, sigmas_cm.size() > 0, points_cm.size() > 0};
    const tracks::DriftTable* const drift = by_event ? nullptr : &tracker.drift;
    TrackTables tables(tracker.geometry, drift, tracker.finder.field_tesla);
    std::size_t masked = 0;
    const std::int64_t flooded = plans_.run(call, [&](TrackPlan& plan, Stream& stream) {
      std::vector<GivenHit> hits;
      hits.reserve(times.size() + point_times.size());
      for (std::int64_t row = 0; std::cmp_less(row, times.size()); ++row) {
        const std::uint16_t index = index_of(tube_ids.data()[row], row);
        const tracks::Tube& tube = tracker.geometry.tubes[index];
        if (tube.masked) continue;
        hits.push_back({times.data()[row] - (by_event ? 0 : std::lround(tube.time_offset_ns)), row, index,
                        kinds.isochrones ? isochrones_cm.data()[row] : 0, kinds.sigmas ? sigmas_cm.data()[row] : 0});
      }
      masked = times.size() - hits.size();
      const auto* const points = reinterpret_cast<const tracks::SpacePoint*>(points_cm.data());
      for (std::int64_t row = 0; std::cmp_less(row, point_times.size()); ++row)
        hits.push_back({point_times.data()[row], row, tracks::no_tube, 0, 0, points[row]});
      HitSlices slices(std::move(hits), tracker.geometry, drift);
      while (!slices.at_end()) plan.search(slices.next_window(tracker.finder.method), kinds, tables, stream);
      return slices.flooded_hits();
    });
    return nb::make_tuple(tables.columns(), masked, flooded);
  }

 private:
  std::uint16_t index_of(std::int64_t id, std::int64_t row) const {
    const int index = std::in_range<std::uint32_t>(id) ? plans_.settings().geometry.index_of(id) : -1;
    if (index >= 0) return index;
    throw std::invalid_argument("tube_id must be in the table of tubes, and is " + std::to_string(id) + " in row " +
                                std::to_string(row));
  }

  Plans<TrackPlan, StrawTracker> plans_;
};

}  // namespace

void bind_track_finder(nb::module_& module) {
  module.attr("MAX_TUBES") = tracks::max_tubes;
  module.attr("MAX_DRIFT_NS") = tracks::max_drift_ns;
  nb::class_<TrackFinder>(module, "TrackFinder")
      .def(nb::init<const HostArray<double>&, const HostArray<double>&, const nb::dict&>())
      .def("tube_radius_cm", &TrackFinder::tube_radius_cm)
      .def("tubes", &TrackFinder::tubes)
      .def("apply", &TrackFinder::apply);
}

}  // namespace wakeline::python
