#include <spdlog/spdlog.h>

#include "common/base/strings.hpp"
#include "common/device/archive.hpp"
#include "services/output/result_folder.hpp"
#include "services/tracks/devices.hpp"
#include "services/tracks/monitor/diagnosis.hpp"
#include "services/tracks/monitor/monitor_files.hpp"
#include "services/tracks/tracks_settings.hpp"

namespace wakeline::tracks {
namespace {

/// The topic's counts are halved when they reach so many hits, so that a tube that dies after months still shows.
constexpr std::int64_t max_recent_hits = 1 << 24;

struct TrackMonitorSettings {
  DetectorSettings detector;
  std::string method = "default";
  std::string out;

  void declare(SettingList& list) {
    detector.declare(list);
    declare_method(list, method);
    list.add(out, {.key = "out",
                   .help = "A folder for tube_health.csv, drift.csv and beam.csv, which are written at the end",
                   .path = true});
  }
  void check() const { detector.check(); }
  ResultNames names() const { return {out, "monitor", {"tube_health.csv", "drift.csv", "beam.csv"}}; }
};

class TrackMonitor : public Device {
 public:
  TrackMonitor(const TrackMonitorSettings& settings, Context& context)
      : method_(method_named(settings.method)),
        context_(context),
        detector_(settings.detector),
        judge_(detector_.geometry),
        total_(detector_.geometry.tubes.size()),
        recent_(total_) {
    if (!settings.out.empty()) folder_.emplace(settings.names(), ResultFolder::Options().in_run(context));
  }

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    const auto finder = input.body<v1::TrackCounts>();
    const Counts counts(total_.tubes.size(), input);
    if (counts.hits() + counts.detector.points <= 0) return;
    finder_ = finder;
    total_.add(counts);
    if (recent_.hits() >= max_recent_hits) recent_.halve();
    recent_.add(counts);
    // A run on files warns at its end, when it knows most.
    if (!context_.from_live_stream() && !context_.wanted("detector")) return;
    const auto findings = diagnose(recent_, finder_, method_, detector_);
    if (context_.from_live_stream()) warn(findings);
    if (context_.wanted("detector")) emit_health(input, findings);
  }

  void finish(const std::vector<Bunch>& ends) override {
    const std::vector states = judge_.judge(total_.tubes);
    const auto beam = estimate_beam(total_.detector, detector_.beam);
    warn(diagnose(total_, finder_, method_, detector_));
    summarise(states, beam);
    if (!folder_) return;
    const auto save = [&](const char* name, const std::string& text) {
      folder_->save(name, [&](const auto& path) { write_file(path, text); });
    };
    save("tube_health.csv", tube_health_table(detector_.geometry, total_.tubes, states));
    if (beam) save("beam.csv", beam_table(*beam));
    const std::vector drift = corrected_drift(detector_.drift, drift_errors(total_.detector, radius_cm()), radius_cm());
    if (!finder_.by_event() && !drift.empty()) save("drift.csv", drift_table(drift));
    folder_->commit(was_stopped(ends));
  }

  void keep(Archive& archive) override {
    archive(total_, recent_, finder_, warned_);
    if (folder_) archive(*folder_);
  }

 private:
  float radius_cm() const { return detector_.geometry.layout.tube_radius_cm; }
  float residual_reach_cm() const { return DetectorCounts::residual_reach * finder_.resolution_cm(); }

  void warn(const std::map<Suspicion, std::string>& findings) {
    for (const auto& [suspicion, text] : findings) {
      const unsigned bit = 1U << static_cast<unsigned>(suspicion);
      if ((std::exchange(warned_, warned_ | bit) & bit) == 0) spdlog::warn("{}", text);
    }
  }

  void summarise(std::span<const TubeState> states, const std::optional<v1::DetectorHealth::Beam>& beam) {
    if (total_.hits() == 0) return;
    std::string line =
        fmt::format("{:.1f}% of the hits are on tracks",
                    100 * static_cast<double>(total_.hits_on_tracks()) / static_cast<double>(total_.hits()));
    if (total_.detector.residuals.count() > 0)
      line += fmt::format(", with residuals of {:.0f} µm, {:.2f} times what their errors predict",
                          1e4 * total_.detector.residuals.width(residual_reach_cm()),
                          total_.detector.pulls.width(DetectorCounts::residual_reach));
    context_.summarise(line);
    if (const std::int64_t points = total_.detector.points; points > 0)
      context_.summarise(
          fmt::format("{} of {} are on tracks", total_.detector.points_on_tracks, counted(points, "silicon point")));
    const auto dead = std::ranges::count(states, TubeState::dead);
    const auto noisy = std::ranges::count(states, TubeState::noisy);
    if (dead + noisy > 0)
      context_.summarise(fmt::format("{} and {}", counted(dead, "dead tube"), counted(noisy, "noisy tube")));
    if (beam)
      context_.summarise(fmt::format(
          "the beam is at x = {:.3f}, y = {:.3f} ± {:.3f} cm{}", beam->x_cm(), beam->y_cm(), beam->sigma_cm(),
          beam->has_z_cm() ? fmt::format(", z = {:.2f} ± {:.2f} cm", beam->z_cm(), beam->z_sigma_cm()) : ""));
  }

  void emit_health(const Bunch& input, const std::map<Suspicion, std::string>& findings) {
    const DetectorCounts& counts = recent_.detector;
    v1::DetectorHealth body;
    body.set_hits(recent_.hits());
    body.set_hits_on_tracks(recent_.hits_on_tracks());
    body.set_tracks(counts.tracks);
    body.set_tube_radius_cm(radius_cm());
    if (counts.residuals.count() > 0) body.set_residual_width_cm(counts.residuals.width(residual_reach_cm()));
    if (counts.pulls.count() > 0) body.set_pull_width(counts.pulls.width(DetectorCounts::residual_reach));
    if (const auto beam = estimate_beam(counts, detector_.beam)) *body.mutable_beam() = *beam;
    for (const auto& [suspicion, text] : findings) body.add_warnings(text);

    std::vector<std::array<float, 6>> tubes;
    for (std::size_t i = 0; const TubeState state : judge_.judge(recent_.tubes)) {
      if (state == TubeState::dead) body.add_dead_tubes(detector_.geometry.tubes[i].id);
      if (state == TubeState::noisy) body.add_noisy_tubes(detector_.geometry.tubes[i].id);
      const Vec2 middle = detector_.geometry.wires[i].middle;
      const TubeCounts& tube = recent_.tubes[i++];
      tubes.push_back({middle.x, middle.y, static_cast<float>(tube.hits), static_cast<float>(tube.hits_on_tracks),
                       tube.residuals.mean_cm(), static_cast<float>(state)});
    }
    std::vector<std::array<float, 2>> residuals;
    for (const std::int64_t count : counts.residuals.bins)
      residuals.push_back(
          {decltype(counts.residuals)::place(static_cast<float>(residuals.size()) + 0.5F, residual_reach_cm()),
           static_cast<float>(count)});
    std::vector<std::array<float, 3>> drift;
    const float bin_cm = radius_cm() / static_cast<float>(counts.residuals_by_isochrone.size());
    for (const LengthSum& bin : counts.residuals_by_isochrone)
      drift.push_back(
          {(static_cast<float>(drift.size()) + 0.5F) * bin_cm, bin.mean_cm(), static_cast<float>(bin.count)});

    Bunch bunch = input.successor();
    bunch.set_body(body);
    add_rows<float>(bunch, "tubes", frames_, tubes);
    add_rows<float>(bunch, "residuals", frames_, residuals);
    add_rows<float>(bunch, "drift", frames_, drift);
    context_.emit("detector", std::move(bunch));
  }

  Method method_;
  Context& context_;
  StrawDetector detector_;
  TubeJudge judge_;
  std::optional<ResultFolder> folder_;
  Counts total_;
  Counts recent_;
  v1::TrackCounts finder_;
  unsigned warned_ = 0;  ///< It has a bit for each Suspicion that has been logged.
  FramePool frames_;
};

}  // namespace

DeviceType track_monitor_type() {
  return define<TrackMonitorSettings, TrackMonitor>(
      {.name = "track-monitor",
       .help =
           "Watches a finder's counts for dead and noisy tubes, a wrong drift relation and a beam that is not where "
           "it is set. Give it the finder's detector and method.",
       .most_inputs = 1,
       .accepts = {"TrackCounts"},
       .topics = {{"detector", "DetectorHealth", "Occupancy, residuals, faulty tubes and the beam"}},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline::tracks
