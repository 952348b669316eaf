#include "services/navigation/route_files.hpp"

#include <fmt/compile.h>

#include <numeric>

#include "common/text/words.hpp"
#include "services/files/result_folder.hpp"
#include "services/navigation/world.hpp"
#include "services/simulate/track_map.hpp"

namespace wakeline {
namespace {

class RouteFiles : public Device {
 public:
  RouteFiles(const ResultFolder::Settings& settings, Context& context)
      : context_(context), folder_(settings, context, [](const std::string& name) {
          return name == "routes.csv" || name == "waypoints.csv" || name == "routes.png";
        }) {}

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    const auto body = input.body<v1::Routes>();
    const ArrayView length_array(input, "length");
    const auto lengths = length_array.values<double>(length_array.size());
    const auto counts = ArrayView(input, "counts").values<std::uint32_t>(lengths.size());
    const auto waypoints =
        ArrayView(input, "waypoints")
            .rows<double, motion::Vec3>(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
    const bool on_globe = body.kind() == v1::Queries::NETWORK;
    const bool has_z = body.kind() == v1::Queries::MESH;
    map_.add_outline(read_outline(input), on_globe);
    folder_.start();

    std::string routes;
    std::string points;
    std::span rest(waypoints);
    for (std::size_t i = 0; i < lengths.size(); rest = rest.subspan(counts[i++])) {
      const std::int64_t query = input.header.position() + static_cast<std::int64_t>(i);
      routes += counts[i] > 0 ? fmt::format("{},found,{:.12g}\n", query, lengths[i])
                              : fmt::format("{},unreachable,\n", query);
      unreachable_ += counts[i] > 0 ? 0 : 1;
      std::vector<motion::Vec3> path;
      for (const motion::Vec3& point : rest.first(counts[i])) {
        fmt::format_to(std::back_inserter(points), FMT_COMPILE("{},{},{}"), query, point.x, point.y);
        points += has_z ? fmt::format(FMT_COMPILE(",{}\n"), point.z) : "\n";
        path.push_back(upright(point, body.kind()));
      }
      if (!path.empty()) map_.add_path(path);
    }
    folder_.table("routes.csv", "query,status,length\n").write(routes);
    folder_.table("waypoints.csv", on_globe ? "query,lat,lon\n" : (has_z ? "query,x,y,z\n" : "query,x,y\n"))
        .write(points);
    queries_ += std::ssize(lengths);
    outside_ += body.outside();
    context_.show_progress(fmt::format("query {}", queries_));
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!folder_.started()) return;
    map_.save(folder_.path("routes.png"), "route");
    folder_.commit();
    context_.summarise(fmt::format("{} in {}, and their waypoints in waypoints.csv",
                                   counted(queries_ - unreachable_, "route"), folder_.path("routes.csv").string()));
    if (unreachable_ > 0)
      context_.summarise(fmt::format(
          "{} unreachable{}", counted(unreachable_, "goal"),
          outside_ > 0 ? fmt::format("; for {} of them an end is in a wall, or off the map", outside_) : ""));
    context_.summarise("the picture is " + folder_.path("routes.png").string());
  }

  void keep(Archive& archive) override { archive(folder_, map_, queries_, unreachable_, outside_); }

 private:
  Context& context_;
  ResultFolder folder_;
  TrackMap map_;
  std::int64_t queries_ = 0;
  std::int64_t unreachable_ = 0;
  std::int64_t outside_ = 0;
};

}  // namespace

DeviceType route_files_type() {
  return define<ResultFolder::Settings, RouteFiles>(
      {.name = "route-files",
       .help = "Writes routes into a folder: routes.csv, waypoints.csv and a picture.",
       .most_inputs = 1,
       .accepts = {"Routes"},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
