#include <algorithm>
#include <map>

#include "common/base/strings.hpp"
#include "common/compute/threads.hpp"
#include "services/formats/raster/npy.hpp"
#include "services/output/result_sink.hpp"
#include "services/payloads/station_band.hpp"
#include "services/radar/devices.hpp"
#include "services/radar/radar_picture.hpp"
#include "services/radar/radar_tables.hpp"

namespace wakeline::radar {
namespace {

constexpr const char* rangeless_name = "detections-without-range.csv";

struct HealthSums {
  std::int64_t intervals = 0;
  double coherence = 0;
  double removed_db = 0;

  void add(const v1::Health& health) {
    *this = {intervals + 1, coherence + health.coherence(), removed_db + health.clutter_removed_db()};
  }

  std::string describe() const {
    const auto count = static_cast<double>(intervals);
    return fmt::format("mean coherence {:.2f}, {:.1f} dB of clutter removed", coherence / count, removed_db / count);
  }
};

struct StationResults {
  std::string name;
  RadarPicture picture;
  std::int64_t detections = 0;
  /// A station numbers its tracks from 1, so this is the highest number.
  std::uint64_t tracks = 0;
  HealthSums health;

  void keep(Archive& archive) { archive(name, picture, detections, tracks, health); }
};

struct RadarFilesSettings : FolderSettings {
  ResultNames names() const {
    return {out,
            "radar",
            {"detections.csv", rangeless_name, "health.csv", "radar-tracks.csv", "range-doppler.png",
             "range-doppler-#.png", "map-#.npy"}};
  }
};

class RadarFiles : public ResultSink {
 public:
  RadarFiles(const RadarFilesSettings& settings, Context& context)
      : ResultSink(settings.names(), {settings.rotation}, context) {}

 private:
  void write(const Bunch& input) override {
    if (input.holds<v1::Detections>()) return write_detections(input.body<v1::Detections>(), input.header);
    if (input.holds<v1::Health>()) return write_health(input.body<v1::Health>(), input.header);
    if (input.holds<v1::BistaticTracks>()) return write_tracks(input.body<v1::BistaticTracks>());
    if (!input.holds<v1::MapAxes>() || input.arrays.size() != 1 || input.header.arrays(0).shape_size() != 2 ||
        input.element(0).scalar != Scalar::f32) {
      throw BadMessage("it is none of the radar's results");
    }
    if (!input.element(0).complex) return station(input.body<v1::MapAxes>().station()).picture.add_preview(input);
    folder().save(fmt::format("map-{:06}.npy", input.header.sequence()),
                  [&](const auto& path) { write_npy(path, input, 0); });
    ++maps_;
  }

  /// Several stations have numbered pictures, in the order in which they first came.
  std::string picture_name(std::size_t index) const {
    return stations_.size() == 1 ? "range-doppler.png" : fmt::format("range-doppler-{}.png", index + 1);
  }

  void write_last() override {
    in_parallel(stations_.size(), [&](std::size_t index) {
      if (!stations_[index].picture.empty()) stations_[index].picture.save(folder().draft(picture_name(index)));
    });
    for (std::size_t index = 0; index < stations_.size(); ++index) {
      if (!stations_[index].picture.empty()) folder().finish(picture_name(index));
    }
  }

  /// A receiver that is tuned again and again has ever more stations. The figures and pictures are of the latest.
  StationResults& station(const v1::Station& described) {
    const auto known = std::ranges::find(stations_, described.name(), &StationResults::name);
    if (known != stations_.end()) return *known;
    if (std::ssize(stations_) == max_stations) stations_.pop_front();
    return stations_.emplace_back(StationResults{described.name()});
  }

  void summarise_stations() {
    for (std::size_t index = 0; index < stations_.size(); ++index) {
      const StationResults& own = stations_[index];
      const std::string picture = folder().path(picture_name(index)).string();
      if (stations_.size() == 1) {
        if (!own.picture.empty())
          context().summarise(
              fmt::format("the picture {}is {}", own.name.empty() ? "" : "of " + own.name + " ", picture));
        return;
      }
      std::string line = fmt::format("{}: {}", own.name, counted(own.detections, "detection"));
      if (own.health.intervals > 0) line += ", " + own.health.describe();
      if (!own.picture.empty()) line.append("; ").append(picture);
      context().summarise(line);
    }
  }

  void summarise() override {
    if (folder().is_empty()) context().summarise("no interval was complete, so nothing was written");
    if (folder().has("detections.csv"))
      context().summarise(
          fmt::format("{} in {}", counted(detections_, "detection"), folder().path("detections.csv").string()));
    if (folder().has("radar-tracks.csv"))
      context().summarise(
          fmt::format("{} in {}", counted(tracks_, "track"), folder().path("radar-tracks.csv").string()));
    if (rangeless_ > 0) {
      context().summarise(fmt::format("{} for which the broadcast gave no range in {}",
                                      counted(rangeless_, "more detection"), folder().path(rangeless_name).string()));
    }
    if (withheld_ > 0) {
      context().summarise(fmt::format("withheld {} in pauses of the broadcast, where the tuners' phase can make them",
                                      counted(withheld_, "peak")));
    }
    if (health_.intervals > 0)
      context().summarise(fmt::format("{}; more in {}", health_.describe(), folder().path("health.csv").string()));
    for (const auto& [fault, count] : faults_)
      context().summarise(fmt::format("{} with {}", counted(count, "interval"), fault));
    if (maps_ > 0)
      context().summarise(
          fmt::format("{} from {} on", counted(maps_, "map"), folder().path("map-000000.npy").string()));
    summarise_stations();
  }

  void keep_state(Archive& archive) override {
    archive(stations_, detections_, tracks_, rangeless_, withheld_, maps_, health_, faults_);
  }

  void write_detections(const v1::Detections& message, const v1::Header& header) {
    folder().table("detections.csv", detection_columns).write(detection_rows(message, header));
    if (message.without_range_size() > 0)
      folder().table(rangeless_name, rangeless_columns).write(rangeless_rows(message, header));
    rangeless_ += message.without_range_size();
    detections_ += message.detections_size();
    StationResults& own = station(message.station());
    own.detections += message.detections_size();
    own.picture.add(message, stations_.size());
  }

  void write_tracks(const v1::BistaticTracks& message) {
    folder().table("radar-tracks.csv", track_columns).write(track_rows(message));
    std::uint64_t& highest = station(message.taken().station()).tracks;
    const std::uint64_t before = highest;
    for (const v1::BistaticTrack& track : message.tracks()) {
      tracks_ += track.track() > before ? 1 : 0;
      highest = std::max(highest, track.track());
    }
  }

  void write_health(const v1::Health& health, const v1::Header& header) {
    const v1::SampleFaults& first = health.reference().faults();
    const v1::SampleFaults& second = health.surveillance().faults();
    const auto status = health.alignment().status();
    folder().table("health.csv", health_columns).write(health_row(health, header));
    health_.add(health);
    withheld_ += health.withheld_peaks();
    station(health.station()).health.add(health);
    if (health.silent()) ++faults_["a silent channel"];
    if (first.invalid_share() + second.invalid_share() > 0) ++faults_["NaN or infinite samples"];
    if (std::max(first.clipped_share(), second.clipped_share()) > 1e-3)
      ++faults_["over 0.1% of samples clipped; lower the gain"];
    if (status == v1::Alignment::UNRELATED) ++faults_["channels that look unrelated"];
    if (status == v1::Alignment::SWAPPED) ++faults_["channels that look swapped"];
    const auto is_unbalanced = [](const v1::Health::Channel& channel) {
      return std::abs(channel.iq_gain_db()) > 0.05 || std::abs(channel.iq_phase_deg()) > 0.3;
    };
    if (is_unbalanced(health.reference()) || is_unbalanced(health.surveillance())) ++faults_["I and Q balanced"];
    if (health.dead_antennas_size() > 0) ++faults_["a dead antenna"];
    if (health.phase_wander_rad() > 0.01) ++faults_["a wandering phase followed"];
    if (health.subtracted_echoes() > 0) ++faults_["strong echoes subtracted"];
    if (health.refocused_targets() > 0) ++faults_["targets refocused"];
  }

  std::deque<StationResults> stations_;
  std::int64_t detections_ = 0;
  std::int64_t tracks_ = 0;
  std::int64_t rangeless_ = 0;
  std::int64_t withheld_ = 0;
  std::int64_t maps_ = 0;
  HealthSums health_;
  std::map<std::string, std::int64_t> faults_;
};

}  // namespace

DeviceType radar_files_type() {
  return define_sink<RadarFilesSettings, RadarFiles>(
      {.name = "radar-files",
       .help =
           "Writes one radar's topics into a folder: detections.csv, health.csv, radar-tracks.csv, map-NNNNNN.npy and, "
           "from the "
           "previews, range-doppler.png, or a numbered picture for each station of a band.",
       .most_inputs = 5,
       .accepts = {"Detections", "Health", "MapAxes", "BistaticTracks"}});
}

}  // namespace wakeline::radar
