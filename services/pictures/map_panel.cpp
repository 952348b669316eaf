#include "common/link/array_view.hpp"
#include "services/payloads/outline.hpp"
#include "services/payloads/truth.hpp"
#include "services/pictures/panel.hpp"
#include "wakeline/v1/navigation.pb.h"
#include "wakeline/v1/scenery.pb.h"

namespace wakeline {
namespace {

/// A sensor sends its sites with each bunch of truth, and names the device whose map they belong on.
constexpr std::string_view truth_device_array = "truth_device";

bool has_sites(const Bunch& bunch) {
  return bunch.holds<v1::Scenery>() && !ArrayView(bunch, truth_device_array).empty();
}

/// Only a crowd's first report has the walls.
bool has_backdrop(const Bunch& bunch) {
  return (bunch.holds<v1::Scenery>() && !has_sites(bunch)) ||
         (bunch.holds<v1::CrowdReport>() && bunch.header.sequence() == 0);
}

std::string sender_of(const Bunch& bunch) { return bunch.topic.substr(0, bunch.topic.find('.')); }

std::string truth_device_of(const Bunch& bunch) {
  if (!has_sites(bunch)) return sender_of(bunch);
  const ArrayView array(bunch, truth_device_array);
  const std::vector letters = array.values<std::uint8_t>(array.size());
  return {letters.begin(), letters.end()};
}

/// Positions are floats, counted from the first that was seen, so that map coordinates keep their centimetres.
class MapPanel : public Panel {
 public:
  bool add(const Bunch& bunch) override {
    if (bunch.holds<v1::Truth>()) add_truth(TruthView(bunch));
    if (bunch.holds<v1::CrowdReport>()) shown_["report"] = json_of(bunch.body<v1::CrowdReport>());
    if (has_backdrop(bunch)) backdrop_ = Bunch{bunch.topic, bunch.header, bunch.arrays};
    if (has_sites(bunch)) sites_[sender_of(bunch)] = bunch.body<v1::Scenery>();
    if (!shown_.contains("targets")) return false;
    // The backdrop and the sensors wait for the targets, so that the origin is near them.
    for (const auto& [name, scenery] : std::exchange(sites_, {})) add_sensor(name, scenery);
    if (const std::optional<Bunch> backdrop = std::exchange(backdrop_, std::nullopt)) add_backdrop(*backdrop);
    return true;
  }

  nlohmann::json show() const override { return shown_; }

 private:
  static constexpr std::size_t max_shown = 40'000;
  static constexpr std::size_t max_named = 24;

  void add_position(double x, double y, std::vector<float>& into) {
    if (!origin_) shown_["origin"] = origin_.emplace(std::array{x, y});
    const double east = x - (*origin_)[0];
    into.push_back(static_cast<float>(on_globe_ ? std::remainder(east, 360) : east));
    into.push_back(static_cast<float>(y - (*origin_)[1]));
  }

  void add_backdrop(const Bunch& bunch) {
    std::vector<float> ends;
    for (const auto& [x0, y0, x1, y1] : read_outline(bunch)) {
      add_position(x0, y0, ends);
      add_position(x1, y1, ends);
      // This segment leaves the map on one side, and comes back on the other.
      if (on_globe_ && std::abs(ends[ends.size() - 2] - ends[ends.size() - 4]) > 180) ends.resize(ends.size() - 4);
    }
    shown_["backdrop"] = {{bunch.holds<v1::Scenery>() ? "roads" : "walls", base64(ends)}};
  }

  void add_sensor(const std::string& name, const v1::Scenery& scenery) {
    nlohmann::json& sites = shown_["sensors"][name] = nlohmann::json::array();
    for (const v1::SensorSite& site : scenery.sensors()) {
      nlohmann::json& sensor = sites.emplace_back(json_of(site));
      sensor["name"] = name;
      sensor.erase("point");
      if (site.point_size() != 2) continue;
      std::vector<float> point;
      add_position(site.point(0), site.point(1), point);
      sensor["point"] = point;
    }
  }

  void add_truth(const TruthView& truth) {
    on_globe_ = truth.body.frame().kind() == v1::CoordinateFrame::ECEF;
    const int row = truth.steps - 1;
    const std::size_t tracks = truth.runs * truth.ids.size();
    const std::size_t every = tracks / max_shown + 1;
    std::vector<float> targets;
    std::vector<std::uint32_t> ids;
    std::vector<std::string> names;
    for (std::size_t track = 0; track < tracks; track += every) {
      const auto run = static_cast<std::uint32_t>(track / truth.ids.size());
      const std::size_t column = track % truth.ids.size();
      const auto read = [&](int array) { return truth.read(array, row, static_cast<int>(run), column); };
      const geometry::Vec3 position = read(on_globe_ ? 3 : 0);
      if (!std::isfinite(position.x + position.y)) continue;
      const geometry::Vec3 velocity = on_globe_ ? geometry::axes_at({position.x, position.y}).inward(read(1)) : read(1);
      on_globe_ ? add_position(position.y, position.x, targets) : add_position(position.x, position.y, targets);
      targets.insert(targets.end(), {static_cast<float>(velocity.x), static_cast<float>(velocity.y)});
      const std::uint32_t id = truth.ids[column];
      ids.insert(ids.end(), {id, run});
      if (names.size() <= max_named)
        names.push_back(truth.body.names().contains(id) ? truth.body.names().at(id) : fmt::format("target {}", id));
    }
    if (names.size() > max_named) names.clear();
    shown_.update({{"time_s", time_of_step(truth.first_step + row, truth.body.step_s())},
                   {"on_globe", on_globe_},
                   {"every", every},
                   {"targets", base64(targets)},
                   {"ids", base64(std::as_bytes(std::span(ids)))},
                   {"names", names}});
  }

  nlohmann::json shown_ = {{"origin", {0, 0}}};
  std::optional<std::array<double, 2>> origin_;
  std::optional<Bunch> backdrop_;
  std::map<std::string, v1::Scenery> sites_;
  bool on_globe_ = false;
};

}  // namespace

PanelType map_panel() {
  return {.kind = "map",
          .bodies = {"Truth", "CrowdReport", "Scenery"},
          .topics = {"truth", "report", "scenery"},
          .make = [](double) { return std::make_unique<MapPanel>(); },
          .key = truth_device_of,
          .supersedes = [](const Bunch& bunch) { return bunch.holds<v1::Truth>() || has_sites(bunch); },
          .persists = has_backdrop};
}

}  // namespace wakeline
