#pragma once

#include "common/device/device_type.hpp"
#include "services/simulate/sensors/detector_settings.hpp"
#include "services/simulate/sensors/passive_settings.hpp"

namespace wakeline::simulate {

/// Tells the viewer's map where a sensor is, with each bunch of truth, if a device takes the topic `scenery`.
class SensorSites {
 public:
  static TopicType topic();

  /// `table` has the sensor's settings, whose `input` says which map it belongs on.
  SensorSites(const Table& table, Context& context);

  void emit(const DetectorSettings& detector, const Bunch& truth);
  void emit(const PassiveSettings& passive, const Bunch& truth);

 private:
  void send(const google::protobuf::Message& scenery, const Bunch& truth);

  Context& context_;
  std::string truth_device_;
  FramePool frames_;
};

/// Completes a sensor's type as `define` does. Its device is made from the whole table, which SensorSites needs.
template <class Settings, class Implementation>
DeviceType define_sensor(DeviceType type) {
  type.declare = [](SettingList& list) { Settings().declare(list); };
  type.check = [](const Table& table) { read_settings<Settings>(table).check(); };
  type.make = [](const Table& table, Context& context) { return std::make_unique<Implementation>(table, context); };
  return type;
}

}  // namespace wakeline::simulate
