#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <utility>

#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/columns.hpp"
#include "clients/python-kernels/native/options.hpp"
#include "clients/python-kernels/native/plans.hpp"
#include "clients/python-kernels/native/tracks/track_plan.hpp"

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

TrackSettings track_settings_of(const nb::dict& keywords) {
  TrackSettings settings;
  tracks::FinderSettings& finder = settings.finder;
  Options options(keywords);
  options.read(finder.field_tesla, "field", -20, 20);
  options.read(settings.tube_radius_cm, "tube_radius", 0.01, 100);
  options.read(finder.dead_time_ns, "dead_time", 0, 1e5);
  options.read(finder.beam.position.x, "beam_x", -10, 10);
  options.read(finder.beam.position.y, "beam_y", -10, 10);
  options.read(finder.beam.z_cm, "beam_z", -1000, 1000);
  options.read(finder.beam.size_cm, "beam_size", 0, 10);
  options.read(finder.beam.length_cm, "beam_length", 1e-3, 1000);
  std::string method = "default";
  finder.method =
      static_cast<tracks::Method>(options.read(method, "method", {"default", "triplet", "line-hough", "circle-hough"}));
  options.read(finder.resolution_cm, "resolution", 1e-4, 1);
  options.read(finder.scattering, "scattering", 0, 100);
  options.read(finder.min_tubes, "least_tubes", 5, 32);
  options.read(settings.event_slack_ns, "event_slack", 0, 1e4);
  options.refuse_others();
  return settings;
}

StrawTracker tracker_of(const TrackSettings& settings, const HostArray<double>& tubes, const HostArray<double>& drift) {
  tracks::Geometry geometry =
      made_from("tubes", [&] { return tracks::Geometry(tubes_of(tubes), settings.tube_radius_cm); });
  const std::span points(reinterpret_cast<const tracks::DriftPoint*>(drift.data()), drift.size() / 2);
  tracks::DriftTable table =
      made_from("drift", [&] { return tracks::DriftTable(points, geometry.layout.tube_radius_cm); });
  tracks::Neighbours neighbours(geometry);
  return {settings, std::move(geometry), std::move(table), std::move(neighbours)};
}

/// A Column of _hits.py, which has checked its shape.
struct LentColumn {
  LentColumn(Call& call, nb::handle column) {
    if (column.is_none()) return;
    const nb::object values = column.attr("values");
    const auto name = nb::cast<std::string>(column.attr("name"));
    const bool is_on_host = nb::cast<bool>(column.attr("is_on_host"));
    const auto array = is_on_host ? nb::cast<nb::ndarray<nb::ro>>(values, false) : call.borrow(values, name.c_str());
    const bool is_whole = nb::cast<bool>(column.attr("is_whole"));
    const std::optional<Scalar> scalar = array.is_valid() ? scalar_in(array) : std::nullopt;
    if (!scalar || (is_whole && kind_of(*scalar) == 'f')) {
      throw nb::type_error(nb::str("{} must be whole numbers{}, and has the type {}")
                               .format(name, is_whole ? "" : ", float32 or float64", values.attr("dtype"))
                               .c_str());
    }
    view = {array.data(),
            *scalar,
            static_cast<int>(array.shape(0)),
            array.stride(0),
            array.ndim() > 1 ? array.stride(1) : 0,
            nb::cast<double>(column.attr("low")),
            nb::cast<double>(column.attr("high"))};
    if (is_on_host) host_bytes = {static_cast<const std::byte*>(array.data()), array.nbytes()};
  }

  static std::optional<Scalar> scalar_in(const nb::ndarray<nb::ro>& array) {
    for (int number = 1; number <= static_cast<int>(Scalar::u64); ++number) {
      if (dlpack_type({static_cast<Scalar>(number)}) == array.dtype()) return static_cast<Scalar>(number);
    }
    return std::nullopt;
  }

  HitColumn view{};
  std::span<const std::byte> host_bytes;
};

HitTables allocate_hit_tables(Call& call, int hits, int points) {
  const bool is_wide = call.has_doubles();
  // An empty array need not have an address.
  const auto array = [&](int rows, Scalar scalar) { return call.output({std::max<std::size_t>(rows, 1)}, {scalar}); };
  const auto whole = [&](int rows, Scalar narrow = Scalar::i32) {
    return WholeColumn{array(rows, is_wide ? Scalar::i64 : narrow), is_wide};
  };
  return {whole(hits),
          whole(hits),
          whole(hits, Scalar::u32),
          static_cast<float*>(array(hits, Scalar::f32)),
          static_cast<std::int32_t*>(array(hits, Scalar::i32)),
          whole(points),
          whole(points)};
}

class TrackFinder {
 public:
  TrackFinder(const HostArray<double>& tubes, const HostArray<double>& drift, const nb::dict& keywords)
      : plans_(tracker_of(track_settings_of(keywords), tubes, drift)) {}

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

  /// `columns` are those of a GivenHits. The call's results are those of a HitTables, which `finish` completes.
  /// Returns nothing if a value is invalid.
  std::optional<TrackSearch> start(nb::handle python_call, bool by_event, const nb::list& columns) {
    Call call(python_call);
    std::vector<LentColumn> lent;
    for (const nb::handle column : columns) lent.emplace_back(call, column);
    const int hits = lent.at(0).view.rows;
    TrackSearch search{call.card(),
                       hits,
                       allocate_hit_tables(call, hits, lent.at(5).view.rows),
                       {by_event, plans_.settings().finder.field_tesla}};
    const bool is_valid = plans_.run(call, [&](TrackPlan& plan, Stream& stream) {
      const auto view = [&](int place) {
        HitColumn column = lent[place].view;
        if (!lent[place].host_bytes.empty()) column.data = plan.upload_column(place, lent[place].host_bytes, stream);
        return column;
      };
      return plan.start({view(0), view(1), view(2), view(3), view(4), view(5), by_event}, search, stream);
    });
    return is_valid ? std::optional(std::move(search)) : std::nullopt;
  }

  /// Waits for the latest search, and returns the columns of its TrackTables.
  nb::tuple finish(TrackSearch& search) {
    plans_.resume(search.card, [&](TrackPlan& plan) { plan.finish(search); });
    return search.tables.columns();
  }

 private:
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
      .def("start", &TrackFinder::start)
      .def("finish", &TrackFinder::finish);
  nb::class_<TrackSearch>(module, "TrackSearch")
      .def_ro("masked_hits", &TrackSearch::masked_hits)
      .def_ro("flooded_hits", &TrackSearch::flooded_hits);
}

}  // namespace wakeline::python
