#include "common/base/strings.hpp"
#include "services/navigation/devices.hpp"
#include "services/navigation/world/world.hpp"

namespace wakeline::navigation {
namespace {

Topology route_topology(const JobRequest& request) {
  if (request.inputs.size() != 2) throw InputError("route takes a world and a file of queries");
  const std::string points = lower_case(v1::Queries::Kind_Name(point_kind(world_kind(request.inputs[0]))));
  const std::string grid = world_kind(request.inputs[0]) == WorldKind::grid ? request.inputs[0] : "";
  Topology topology{
      request.device("source", "query-file", {{"path", {request.inputs[1]}}, {"points", {points}}, {"grid", {grid}}}),
      request.device("route", "route", {{"input", {"source"}}, {"world", {request.inputs[0]}}}),
      request.device("files", "route-files", {{"input", {"route"}}, {"out", {request.out}}})};
  request.add_feeds(topology, {"route"});
  return topology;
}

}  // namespace

Job route_job() {
  return {.name = "route",
          .help = "Plan shortest paths, into routes.csv, waypoints.csv and a picture",
          .inputs_help = "A world (.map, .wkt, .obj, OpenStreetMap or GeoJSON), then its queries",
          .types = {"route", "query-file"},
          .set_keys = {"world", "points", "grid", "view", "port", "hold", "wait_for_page"},
          .topology = route_topology};
}

}  // namespace wakeline::navigation
