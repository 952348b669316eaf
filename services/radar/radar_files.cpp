#include "services/radar/radar_files.hpp"

#include <algorithm>
#include <map>

#include "common/device/archive.hpp"
#include "common/text/words.hpp"
#include "services/files/npy.hpp"
#include "services/files/result_folder.hpp"
#include "services/radar/radar_picture.hpp"

namespace wakeline {
namespace {

constexpr std::string_view detection_columns =
    "time_ns,delay_samples,bistatic_range_m,doppler_hz,snr_db,range_rate_mps,delay_sigma_samples,"
    "bistatic_range_sigma_m,doppler_sigma_hz,snr_sigma_db,range_rate_sigma_mps,interval\n";

constexpr std::string_view health_columns =
    "time_ns,interval,gap,reference_power_db,surveillance_power_db,reference_clipped_share,surveillance_clipped_share,"
    "reference_invalid_share,surveillance_invalid_share,alignment,offset_samples,coherence,clutter_removed_db,silent\n";

bool is_result(const std::string& name) {
  const bool map = name.size() >= 14 && name.starts_with("map-") && name.ends_with(".npy") &&
                   name.find_first_not_of("0123456789", 4) == name.size() - 4;
  return map || name == "detections.csv" || name == "health.csv" || name == "range-doppler.png";
}

class RadarFiles : public Device {
 public:
  RadarFiles(const ResultFolder::Settings& settings, Context& context)
      : context_(context), folder_(settings, context, is_result) {}

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    folder_.start();
    if (input.holds<v1::Detections>()) return write(input.body<v1::Detections>(), input.header);
    if (input.holds<v1::Health>()) return write(input.body<v1::Health>(), input.header);
    if (!input.holds<v1::MapAxes>() || input.arrays.size() != 1 || input.header.arrays(0).shape_size() != 2 ||
        input.element(0).scalar != Scalar::f32) {
      throw BadMessage("it is none of the radar's results");
    }
    if (!input.element(0).complex) return picture_.add_preview(input);
    write_npy(folder_.path(fmt::format("map-{:06}.npy", input.header.sequence())), input, 0);
    ++maps_;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!picture_.empty()) picture_.save(folder_.path("range-doppler.png"));
    folder_.commit();
    if (!folder_.started()) context_.summarise("no interval was complete, so nothing was written");
    if (folder_.has_table("detections.csv"))
      context_.summarise(
          fmt::format("{} in {}", counted(detections_, "detection"), folder_.path("detections.csv").string()));
    if (intervals_ > 0) {
      const auto count = static_cast<double>(intervals_);
      context_.summarise(fmt::format("mean coherence {:.2f}, {:.1f} dB of clutter removed; more in {}",
                                     coherence_ / count, removed_db_ / count, folder_.path("health.csv").string()));
    }
    for (const auto& [fault, count] : faults_)
      context_.summarise(fmt::format("{} with {}", counted(count, "interval"), fault));
    if (maps_ > 0)
      context_.summarise(fmt::format("{} from {} on", counted(maps_, "map"), folder_.path("map-000000.npy").string()));
    if (!picture_.empty()) context_.summarise("the picture is " + folder_.path("range-doppler.png").string());
  }

  void keep(Archive& archive) override {
    archive(folder_, picture_, detections_, maps_, intervals_, coherence_, removed_db_, faults_);
  }

 private:
  void write(const v1::Detections& message, const v1::Header& header) {
    const auto if_known = [](bool known, double value) { return known ? fmt::format("{:.4f}", value) : ""; };
    std::string rows;
    for (const v1::Detection& row : message.detections()) {
      rows += fmt::format("{},{:.4f},{:.2f},{:.4f},{:.2f},{},{:.4f},{:.2f},{:.4f},{:.2f},{},{}\n", message.time_ns(),
                          row.delay_samples(), row.bistatic_range_m(), row.doppler_hz(), row.snr_db(),
                          if_known(row.has_range_rate_mps(), row.range_rate_mps()), row.delay_sigma_samples(),
                          row.bistatic_range_sigma_m(), row.doppler_sigma_hz(), row.snr_sigma_db(),
                          if_known(row.has_range_rate_sigma_mps(), row.range_rate_sigma_mps()), header.sequence());
    }
    folder_.table("detections.csv", detection_columns).write(rows);
    detections_ += message.detections_size();
    picture_.add(message);
  }

  void write(const v1::Health& health, const v1::Header& header) {
    const v1::SampleFaults& first = health.reference().faults();
    const v1::SampleFaults& second = health.surveillance().faults();
    const auto status = health.alignment().status();
    folder_.table("health.csv", health_columns)
        .write(fmt::format("{},{},{:d},{:.2f},{:.2f},{:.6g},{:.6g},{:.6g},{:.6g},{},{},{:.4f},{:.2f},{:d}\n",
                           health.time_ns(), header.sequence(), header.gap(), health.reference().power_db(),
                           health.surveillance().power_db(), first.clipped_share(), second.clipped_share(),
                           first.invalid_share(), second.invalid_share(),
                           lower_case(v1::Alignment::Status_Name(status)), health.alignment().offset_samples(),
                           health.coherence(), health.clutter_removed_db(), health.silent()));
    ++intervals_;
    coherence_ += health.coherence();
    removed_db_ += health.clutter_removed_db();
    if (health.silent()) ++faults_["a silent channel"];
    if (first.invalid_share() + second.invalid_share() > 0) ++faults_["NaN or infinite samples"];
    if (std::max(first.clipped_share(), second.clipped_share()) > 1e-3)
      ++faults_["over 0.1% of samples clipped; lower the gain"];
    if (status == v1::Alignment::UNRELATED) ++faults_["channels that look unrelated"];
    if (status == v1::Alignment::SWAPPED) ++faults_["channels that look swapped"];
  }

  Context& context_;
  ResultFolder folder_;
  RadarPicture picture_;
  std::int64_t detections_ = 0;
  std::int64_t maps_ = 0;
  std::int64_t intervals_ = 0;
  double coherence_ = 0;
  double removed_db_ = 0;
  std::map<std::string, std::int64_t> faults_;
};

}  // namespace

DeviceType radar_files_type() {
  return define<ResultFolder::Settings, RadarFiles>(
      {.name = "radar-files",
       .help = "Writes one radar's topics into a folder: detections.csv, health.csv, map-NNNNNN.npy and, from the "
               "previews, range-doppler.png.",
       .most_inputs = 4,
       .accepts = {"Detections", "Health", "MapAxes"},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
