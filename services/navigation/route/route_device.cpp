#include "common/base/strings.hpp"
#include "common/link/array_view.hpp"
#include "services/formats/network/network_file.hpp"
#include "services/navigation/devices.hpp"
#include "services/navigation/route/query_ids.hpp"
#include "services/navigation/world/world.hpp"
#include "services/navigation/world/world_files.hpp"
#include "services/payloads/outline.hpp"

namespace wakeline::navigation {
namespace {

using geometry::Vec3;

/// A car's speed on a line that has no limit and no kind of road is that of a town's street.
constexpr double town_speed_mps = 50 / 3.6;
constexpr double walking_speed_mps = 5 / 3.6;

/// This is about 15 knots, a freighter's speed.
constexpr double ship_speed_mps = 7.7;

struct RouteSettings : WorldSettings {
  std::optional<double> reach;
  std::optional<double> speed;
  bool fastest = false;
  bool directed = false;

  void declare(SettingList& list) {
    WorldSettings::declare(list);
    list.add(mover.radius_m, {"radius", "The clearance from the walls of a polygon or a mesh", "m", 1e-3, 1e4});
    list.add(mover.flies, {"fly", "In a mesh, move as a ball through the free volume"});
    list.add(reach,
             {"reach", "The farthest that a start or a goal may be from a network; by default 1.2k, and 500k by ship",
              "m", 0, 2e7});
    list.add(fastest, {"fastest", "On a network, take the least time and not the least length"});
    list.add(
        speed,
        {"speed", "The highest speed on a network; by default 1.39 on foot, 7.7 by ship, and by car each road's limit",
         "m/s", 0.01, 1e3});
    list.add(directed, {"directed", "Each line of GeoJSON goes one way, in the order of its points"});
  }

  void check() const {
    WorldSettings::check();
    if (world.empty()) throw InputError("has no `world`; name a grid, a polygon, a mesh or a network");
    if (mover.flies && world_kind(world) != WorldKind::mesh)
      throw InputError("`fly` is for a mesh, and {} is none", world);
    if ((fastest || speed || directed) && world_kind(world) != WorldKind::network)
      throw InputError("`fastest`, `speed` and `directed` are for a network, and {} is none", world);
  }

  Pace pace() const {
    const Travel mode = travel(Travel::car);
    if (mode == Travel::car && !speed) return {geometry::unlimited, town_speed_mps, fastest};
    const double speed_mps = speed.value_or(mode == Travel::foot ? walking_speed_mps : ship_speed_mps);
    return {speed_mps, speed_mps, fastest};
  }

  double reach_m() const { return reach.value_or(usual_reach_m(travel(Travel::car))); }

  /// Sets `remarks` to what the summary should add about the world.
  std::unique_ptr<Planner> planner(Backend backend, std::string& remarks) const {
    switch (world_kind(world)) {
      case WorldKind::grid:
        return plan_on_cells(backend, read_cell_map(world));
      case WorldKind::polygon:
        return plan_among_walls(backend, read_wkt(world), mover.radius_m);
      case WorldKind::mesh:
        return plan_in_mesh(backend, read_obj(world), mover);
      default:
        NetworkFile network = read_network(world, travel(Travel::car), directed);
        remarks = fmt::format("{}, with a reach of {:g} m", network.remarks, reach_m());
        return plan_on_network(backend, std::move(network), reach_m(), pace());
    }
  }
};

class RouteDevice : public Device {
 public:
  RouteDevice(const RouteSettings& settings, Context& context)
      : context_(context), kind_(point_kind(world_kind(settings.world))), stream_(context.backend()) {
    const auto start = Context::Clock::now();
    std::string remarks;
    planner_ = settings.planner(context.backend(), remarks);
    roadmap_summary_ = fmt::format(
        "{} and {}{}, read and built in {:.2g} s", counted(static_cast<std::int64_t>(planner_->nodes), "node"),
        counted(static_cast<std::int64_t>(planner_->edges), "edge"),
        planner_->voxel_m > 0 ? fmt::format(" from voxels of {:.3g}", planner_->voxel_m) : remarks,
        std::chrono::duration<double>(Context::Clock::now() - start).count());
  }

  void process(const Bunch& input) override {
    const std::vector<Query> queries = read_queries(input);
    const std::vector<std::string> ids = read_ids(input, queries.size());
    v1::Routes body;
    body.set_kind(kind_);
    std::vector<Route> routes;
    // The queries are planned in batches, with a sign of life after each, so that a slow run is not taken for hung.
    // A search on the CPU may visit every edge, so its batches shrink as the roadmap grows.
    const std::size_t batch = stream_.backend() == Backend::cuda ? 1 << 16 : (1 << 28) / (planner_->edges + 1000) + 16;
    for (std::size_t first = 0; first < queries.size(); first += batch) {
      std::ranges::move(
          planner_->plan(std::span(queries).subspan(first, std::min(batch, queries.size() - first)), stream_),
          std::back_inserter(routes));
      context_.still_working();
    }
    std::vector<Vec3> waypoints;
    for (const Route& route : routes) {
      for (const Vec3& point : route.waypoints) waypoints.push_back(reorder_axes(point, kind_));
      body.set_outside(body.outside() + (route.starts_outside || route.ends_outside ? 1 : 0));
    }
    Bunch answer = input.successor();
    answer.set_body(body);
    add_column<double>(answer, "length", frames_, routes, &Route::length);
    add_column<std::uint32_t>(answer, "counts", frames_, routes,
                              [](const Route& route) { return route.waypoints.size(); });
    add_rows<double>(answer, "waypoints", frames_, waypoints);
    if (kind_ == v1::Queries::MESH) measure_offsets(queries, routes);
    if (kind_ != v1::Queries::PLANE) {
      add_column<double>(answer, "start_offset_m", frames_, routes, &Route::start_offset_m);
      add_column<double>(answer, "goal_offset_m", frames_, routes, &Route::goal_offset_m);
    }
    if (kind_ == v1::Queries::MESH)
      add_column<double>(answer, "possible_length", frames_, routes, &Route::possible_length);
    if (kind_ == v1::Queries::NETWORK) add_column<double>(answer, "time_s", frames_, routes, &Route::time_s);
    add_ids(answer, frames_, ids);
    if (input.header.sequence() == 0) {
      add_outline(answer, planner_->outline(), frames_);
      context_.summarise(roadmap_summary_);
    }
    context_.emit("routes", std::move(answer));
  }

 private:
  /// A walker's ends snap to the floors of a mesh.
  static void measure_offsets(const std::vector<Query>& queries, std::vector<Route>& routes) {
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (routes[i].waypoints.empty()) continue;
      routes[i].start_offset_m = length(routes[i].waypoints.front() - queries[i].from);
      routes[i].goal_offset_m = length(routes[i].waypoints.back() - queries[i].to);
    }
  }

  std::vector<Query> read_queries(const Bunch& input) const {
    if (const auto kind = input.body<v1::Queries>().kind(); kind != kind_)
      throw BadMessage("its points are of the kind {}, and the world's are {}", v1::Queries::Kind_Name(kind),
                       v1::Queries::Kind_Name(kind_));
    const ArrayView starts(input, "from");
    const std::vector<Vec3> from = starts.rows<double, Vec3>(starts.size() / 3);
    const std::vector<Vec3> to = ArrayView(input, "to").rows<double, Vec3>(from.size());
    std::vector<Query> queries;
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (!(length(from[i]) + length(to[i]) < 1e10)) throw BadMessage("query {} is not finite", i);
      queries.push_back({reorder_axes(from[i], kind_), reorder_axes(to[i], kind_)});
    }
    return queries;
  }

  Context& context_;
  v1::Queries::Kind kind_;
  Stream stream_;
  std::unique_ptr<Planner> planner_;
  std::string roadmap_summary_;
  FramePool frames_;
};

}  // namespace

DeviceType route_type() {
  return define<RouteSettings, RouteDevice>(
      {.name = "route",
       .help = "Builds a world's roadmap, and answers a stream of queries with shortest or fastest paths.",
       .most_inputs = 1,
       .accepts = {"Queries"},
       .topics = {{"routes", "Routes", "Lengths and waypoints"}},
       .computes = true,
       .recovery = always(Recovery::stateless)});
}

}  // namespace wakeline::navigation
