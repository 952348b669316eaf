#include <map>

#include "common/base/strings.hpp"
#include "common/device/archive.hpp"
#include "kernels/radar/detection/array.hpp"
#include "services/payloads/bistatic_track.hpp"
#include "services/payloads/scan_reader.hpp"
#include "services/payloads/station_band.hpp"
#include "services/radar/devices.hpp"

namespace wakeline::radar {
namespace {

/// Follows each station's detections from one interval to the next.
class TrackerDevice : public Device {
 public:
  explicit TrackerDevice(Context& context) : context_(context) {}

  void process(const Bunch& input) override {
    Bunch output = input.successor();
    output.leases.clear();
    if (!input.is_bare_gap()) output.set_body(track(input.body<v1::Detections>(), input.header));
    context_.emit("tracks", std::move(output));
  }

  void keep(Archive& archive) override { archive(stations_); }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    std::int64_t without_rate = 0;
    std::int64_t surplus = 0;
    for (const auto& [name, station] : stations_) {
      without_rate += station.reader.without_rate();
      surplus += station.reader.surplus();
    }
    if (without_rate > 0) context_.summarise("tracks need the carrier frequency; give it with --frequency");
    if (surplus > 0) {
      context_.summarise(fmt::format("left out {} beyond the {} strongest of an interval",
                                     counted(surplus, "detection"), ScanReader::max_echoes));
    }
  }

 private:
  struct TrackedStation {
    ScanReader reader;
    tracking::StationTracker tracker;

    void keep(Archive& archive) { archive(reader, tracker); }
  };

  /// A receiver that is tuned again and again has ever more stations, and the one that was heard least lately goes.
  TrackedStation& station_named(const std::string& name) {
    if (!stations_.contains(name) && std::ssize(stations_) == max_stations) {
      stations_.erase(
          std::ranges::min_element(stations_, {}, [](const auto& entry) { return entry.second.tracker.time_ns(); }));
    }
    return stations_[name];
  }

  /// A line's error from the target's height is the same in every interval, so the filter does not average it away.
  static void allow_for_elevation(v1::BistaticTrack& track, double broadside_rad) {
    if (std::isnan(broadside_rad)) return;
    const Bearing bearing{track.bearing_deg(), track.bearing_sigma_deg()};
    track.set_bearing_sigma_deg(
        std::hypot(bearing.sigma_deg, elevation_error_deg(bearing, broadside_rad, track.bistatic_range_m())));
  }

  v1::BistaticTracks track(const v1::Detections& detections, const v1::Header& header) {
    TrackedStation& station = station_named(detections.station().name());
    const ScanReader::Result read = station.reader.read(detections, header);
    station.tracker.add(read.scan);
    v1::BistaticTracks message;
    message.set_time_ns(detections.time_ns());
    v1::Detections& taken = *message.mutable_taken() = detections;
    taken.clear_detections();
    taken.clear_without_range();
    for (const tracking::StationTrack& track : station.tracker.tracks()) {
      if (!track.confirmed()) continue;
      v1::BistaticTrack& added = *message.add_tracks() =
          bistatic_track(station.tracker, track, detections.time_ns(), station.reader.wavelength_m());
      if (added.has_bearing_deg()) allow_for_elevation(added, read.scan.broadside_rad);
      if (track.echo == tracking::unassigned) continue;
      *(read.scan.echoes[track.echo].has_range() ? taken.add_detections() : taken.add_without_range()) =
          *read.detections[track.echo];
    }
    return message;
  }

  Context& context_;
  std::map<std::string, TrackedStation> stations_;
};

}  // namespace

std::unique_ptr<Device> make_tracker(const Table& /*table*/, Context& context) {
  return std::make_unique<TrackerDevice>(context);
}

}  // namespace wakeline::radar
