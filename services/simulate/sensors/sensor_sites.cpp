#include "services/simulate/sensors/sensor_sites.hpp"

#include "common/link/array_view.hpp"
#include "services/simulate/sensors/scan_history.hpp"
#include "wakeline/v1/scenery.pb.h"

namespace wakeline::simulate {
namespace {

v1::SensorSite& add_site(v1::Scenery& scenery, v1::SensorSite::Kind kind, const Site* site, const TruthFrame& frame) {
  scenery.set_on_globe(is_mapped_in_degrees(frame));
  v1::SensorSite& added = *scenery.add_sensors();
  added.set_kind(kind);
  if (site == nullptr) return added;
  const geometry::Vec3 point = map_point(frame, site->in(frame));
  added.add_point(point.x);
  added.add_point(point.y);
  return added;
}

}  // namespace

TopicType SensorSites::topic() { return {"scenery", "Scenery", "Where it is and what it covers, for a map"}; }

SensorSites::SensorSites(const Table& table, Context& context) : context_(context) {
  const std::string& input = table.at("input").words[0];
  truth_device_ = input.substr(0, input.find('.'));
}

void SensorSites::emit(const DetectorSettings& detector, const Bunch& truth) {
  if (!context_.wanted("scenery")) return;
  const TruthView view(truth);
  v1::Scenery scenery;
  v1::SensorSite& site =
      add_site(scenery, v1::SensorSite::DETECTOR, detector.on_target ? nullptr : &detector.site, view.frame);
  // The map shows the last step of a bunch, and a carried sensor in the first run.
  const ArrayView headings(truth, ScanHistory::headings_name);
  const std::size_t runs = view.runs;
  const double heading_deg = headings.empty() ? 0 : headings.values<double>(view.steps * runs)[(view.steps - 1) * runs];
  site.set_carrier(static_cast<std::uint32_t>(detector.on_target.value_or(0)));
  site.set_min_range_m(detector.min_range_m);
  site.set_max_range_m(detector.max_range_m.value_or(0));
  site.set_look_deg(detector.look_deg + heading_deg);
  site.set_field_of_view_deg(detector.field_of_view_deg);
  send(scenery, truth);
}

void SensorSites::emit(const PassiveSettings& passive, const Bunch& truth) {
  if (!context_.wanted("scenery")) return;
  const TruthFrame frame = TruthView(truth).frame;
  v1::Scenery scenery;
  add_site(scenery, v1::SensorSite::TRANSMITTER, &passive.transmitter, frame);
  add_site(scenery, v1::SensorSite::RECEIVER, &passive.receiver, frame);
  send(scenery, truth);
}

void SensorSites::send(const google::protobuf::Message& scenery, const Bunch& truth) {
  Bunch bunch = truth.successor();
  bunch.set_body(scenery);
  add_column<std::uint8_t>(bunch, "truth_device", frames_, truth_device_);
  context_.emit("scenery", std::move(bunch));
}

}  // namespace wakeline::simulate
