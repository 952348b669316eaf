#include "services/simulate/scenery.hpp"

#include <algorithm>
#include <set>

#include "services/formats/network/network_file.hpp"
#include "services/payloads/outline.hpp"
#include "services/simulate/sensors/site.hpp"
#include "wakeline/v1/scenery.pb.h"

namespace wakeline::simulate {
namespace {

/// Up to this length, a geodesic is as good as straight on a map of longitude and latitude.
constexpr double max_straight_m = 200e3;

void add_geodesic(const TruthFrame& frame, const geometry::Geodetic& from, const geometry::Geodetic& to,
                  std::vector<navigation::LineSegment>& into) {
  const geometry::Vec3 start = geometry::to_ecef(from);
  const geometry::Vec3 chord = geometry::to_ecef(to) - start;
  const int pieces = 1 + static_cast<int>(length(chord) / max_straight_m);
  const auto end_of = [&](int piece) {
    const geometry::Vec3 up = geometry::n_vector_of(start + chord * (1.0 * piece / pieces)).up;
    return map_point(frame, frame.coordinates.from_ecef(to_ecef(geometry::NVector{up, 0})));
  };
  for (int i = 0; i < pieces; ++i) into.push_back({end_of(i), end_of(i + 1)});
}

std::vector<navigation::LineSegment> road_outline(const ScenarioFile& file, const TruthFrame& frame) {
  std::vector<navigation::LineSegment> segments;
  std::set<std::pair<std::string, Travel>> drawn;
  for (const ScenarioFile::NetworkUse& use : file.networks) {
    if (!drawn.emplace(use.path, use.travel).second) continue;
    const geometry::Network network = read_network(use.path, use.travel);
    for (const geometry::Network::Edge& edge : network.edges)
      add_geodesic(frame, network.nodes[edge.from], network.nodes[edge.to], segments);
  }
  return segments;
}

}  // namespace

void Scenery::gather(const ScenarioFile& file, Context& context) {
  if (!context.wanted("scenery")) return;
  v1::Scenery body;
  const TruthFrame frame{file.scenario.space, file.scenario.coordinates};
  body.set_on_globe(is_mapped_in_degrees(frame));
  Bunch& bunch = bunch_.emplace();
  bunch.set_body(body);
  add_outline(bunch, road_outline(file, frame), frames_);
}

void Scenery::emit(Context& context, std::int64_t start_ns) {
  if (!bunch_) return;
  bunch_->header.set_start_ns(start_ns);
  context.emit("scenery", std::move(*bunch_));
  bunch_.reset();
}

}  // namespace wakeline::simulate
