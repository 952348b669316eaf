#include <algorithm>

#include "common/device/workers.hpp"
#include "kernels/motion/sensors/scan_report.hpp"
#include "services/simulate/devices.hpp"
#include "services/simulate/sensors/scan_history.hpp"
#include "services/simulate/sensors/sensor_sites.hpp"

namespace wakeline::simulate {
namespace {

class DetectorWorker : public Worker {
 public:
  DetectorWorker(const Table& table, Context& context)
      : settings_(read_settings<DetectorSettings>(table)), context_(context), sites_(table, context) {}

  void start(const Bunch& input, Slot& slot) override {
    const TruthView truth(input);
    sensor_ = settings_.sensor(truth.frame, truth.body.step_s());
    sensor_.seed = truth.body.seed();
    const auto carrier = std::ranges::find(truth.ids, settings_.on_target.value_or(-1));
    if (carrier != truth.ids.end()) sensor_.carrier = static_cast<int>(carrier - truth.ids.begin());
    const int period = settings_.period_steps(truth.body.step_s());
    const int first_row = (period - truth.first_step % period) % period;
    scans_ = {.space = truth.frame.space,
              .coordinates = truth.frame.coordinates,
              .runs = truth.runs,
              .columns = static_cast<int>(truth.ids.size()),
              .first_step = truth.first_step,
              .first_row = first_row,
              .period = period,
              .count = first_row < truth.steps ? (truth.steps - 1 - first_row) / period + 1 : 0};
    if (scans_.count > 0) {
      scans_.position_m = slot.upload_staged(slot.stage<double>(truth.bytes(0))).data();
      scans_.velocity_mps = slot.upload_staged(slot.stage<double>(truth.bytes(1))).data();
      scans_.ids = slot.upload_staged(slot.stage<std::uint32_t>(std::as_bytes(std::span(truth.ids)))).data();
      const auto upload = [&](const char* name, std::size_t count) {
        return slot.upload_staged(slot.stage<double>(ArrayView(input, name).bytes<double>(count))).data();
      };
      const std::size_t runs = truth.runs;
      if (sensor_.carrier >= 0) scans_.heading_deg = upload(ScanHistory::headings_name, truth.steps * runs);
      if (sensor_.rotates()) {
        scans_.previous_position_m =
            upload(ScanHistory::previous_name, runs * truth.ids.size() * dimensions(scans_.space));
      }
    }
    try {
      const motion::Detector::Result found = detector_.scan(sensor_, scans_, max_bunch_detections, slot.stream());
      poses_ = slot.download(found.poses);
      detections_ = slot.download(found.detections);
    } catch (const std::length_error&) {
      throw Failure(
          "one bunch of truth gives over {} detections; narrow the sensor's view, or take fewer runs or `bunch_steps`",
          max_bunch_detections);
    }
    truth_ = truth.body;
  }

  void finish(const Bunch& input, Slot& /*slot*/) override {
    const std::span poses(reinterpret_cast<const motion::Pose*>(poses_.bytes.data()),
                          poses_.bytes.size() / sizeof(motion::Pose));
    const std::span detections(reinterpret_cast<const motion::Detection*>(detections_.bytes.data()),
                               detections_.bytes.size() / sizeof(motion::Detection));
    const auto quantities = settings_.quantities(scans_.space);
    v1::Scans message;
    *message.mutable_frame() = truth_.frame();
    message.set_sensor(settings_.id);
    message.set_until_s(time_of_step(scans_.first_step + truth_.step_count() - 1, truth_.step_s()));
    for (const auto& [name, index] : quantities) message.add_quantities(name);

    for (int scan_index = 0; scan_index < std::ssize(poses); ++scan_index) {
      const motion::Pose& pose = poses[scan_index];
      if (std::isnan(pose.position.x)) continue;
      v1::Scan& scan = *message.add_scans();
      const int row = scans_.first_row + scan_index / scans_.runs * scans_.period;
      scan.set_time_s(time_of_step(scans_.first_step + row, truth_.step_s()));
      scan.set_time_ns(input.header.start_ns() + std::llround(row * truth_.step_s() * 1e9));
      scan.set_run(scan_index % scans_.runs);
      add_vector(*scan.mutable_sensor_position_m(), pose.position, scans_.space);
      add_vector(*scan.mutable_sensor_velocity_mps(), pose.velocity, scans_.space);
      for (const auto& first : quantities) {
        for (const auto& second : quantities) scan.add_covariance(covariance(pose, first.second, second.second));
      }
      const std::int64_t end =
          scan_index + 1 < std::ssize(poses) ? poses[scan_index + 1].first_detection : std::ssize(detections);
      scan.set_look_deg(geometry::compass_deg(pose.look_deg));
      if (sensor_.rotates()) scan.set_beam_deg(geometry::compass_deg(std::round(360e6 * pose.turns) / 1e6));
      const auto own = detections.subspan(pose.first_detection, end - pose.first_detection);
      for (const auto& [detection, targets] : report_.make(sensor_, pose, own)) {
        if (targets.size() > 1) {
          v1::MergedDetection& merged = *scan.add_merged();
          merged.set_detection(scan.targets_size());
          for (const std::int64_t target : targets) merged.add_targets(static_cast<std::uint32_t>(target));
        }
        scan.add_targets(detection.target);
        for (const auto& [name, index] : quantities) scan.add_measurements(detection.values[index]);
      }
    }
    Bunch bunch = input.successor();
    bunch.set_body(message);
    context_.emit("scans", std::move(bunch));
    sites_.emit(settings_, input);
  }

 private:
  double covariance(const motion::Pose& pose, int first, int second) const {
    if (sensor_.polar) return first == second ? sensor_.polar_std[first] * sensor_.polar_std[first] : 0;
    const geometry::Vec3& deviation = sensor_.position_std_m;
    if (deviation.x == deviation.y && deviation.y == deviation.z)
      return first == second ? deviation.x * deviation.x : 0;
    double sum = 0;
    for (const geometry::Vec3& axis :
         {pose.axes.east * deviation.x, pose.axes.north * deviation.y, pose.axes.up * deviation.z}) {
      const std::array parts{axis.x, axis.y, axis.z};
      sum += parts[first] * parts[second];
    }
    return sum;
  }

  DetectorSettings settings_;
  Context& context_;
  SensorSites sites_;
  motion::Detector detector_;
  motion::ScanReport report_;
  motion::Sensor sensor_;
  motion::Scans scans_{};
  v1::Truth truth_;
  Frame poses_;
  Frame detections_;
};

}  // namespace

DeviceType detector_type() {
  return define_sensor<DetectorSettings, Workers<DetectorWorker>>(
      {.name = "detector",
       .help = "Scans the truth from a site or from a target, with noise, missed detections and false alarms.",
       .most_inputs = 1,
       .accepts = {"Truth"},
       .topics = {{"scans", "Scans", "Each scan's detections, with their covariance and their true targets"},
                  SensorSites::topic()},
       .computes = true,
       .recovery = always(Recovery::stateless),
       .front = {{"history", factory<DetectorSettings, ScanHistory>(), ScanHistory::is_needed}}});
}

}  // namespace wakeline::simulate
