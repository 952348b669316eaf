#include "common/device/workers.hpp"
#include "services/tracks/buncher/buncher.hpp"
#include "services/tracks/devices.hpp"
#include "services/tracks/finder/counting.hpp"
#include "services/tracks/finder/track_results.hpp"

namespace wakeline::tracks {
namespace {

/// What the workers of a process share.
struct Tables {
  explicit Tables(const DetectorSettings& settings) : detector(settings), neighbours(detector.geometry) {}

  StrawDetector detector;
  Neighbours neighbours;
};

/// Building a bunch's events and messages takes about as long as the GPU's search, so it runs on the bunch's own
/// thread.
class TracksWorker : public MultiPassWorker {
 public:
  TracksWorker(TracksSettings settings, std::shared_ptr<const Tables> tables, Context& context)
      : settings_(std::move(settings)), tables_(std::move(tables)), detector_(tables_->detector), context_(context) {}

  void start(const Bunch& input, Slot& slot) override {
    window_.unpack(input, detector_, slot);
    topics_ = {"tracks", "arrays", "perigees", "display", "counts"};
    std::erase_if(topics_, [&](const std::string& topic) { return !context_.wanted(topic); });
    const Hits& host = window_.hits;
    if (host.times_ns.empty()) return;
    Hits hits{slot.upload_staged(host.times_ns), slot.upload_staged(host.tubes), slot.upload_staged(host.isochrones_cm),
              slot.upload_staged(host.points), slot.upload_staged(host.sigmas_cm)};
    const bool use_isochrones = !window_.body.by_event() || !host.isochrones_cm.empty();
    if (!use_isochrones) {
      const auto zeros = slot.scratch<float>(host.times_ns.size());
      slot.stream().zero(zeros.data(), zeros.size_bytes());
      hits.isochrones_cm = zeros;
    }
    if (!finder_ || use_isochrones != use_isochrones_)
      finder_ = std::make_unique<Finder>(context_.backend(), detector_.geometry, tables_->neighbours, detector_.drift,
                                         settings_.finder(detector_, use_isochrones));
    use_isochrones_ = use_isochrones;
    try {
      finder_->start(hits, window_.slices, host.times_ns, slot.stream(), context_.wanted("counts"));
    } catch (const std::invalid_argument& error) {
      throw BadMessage("{}", error.what());
    }
  }

  void compute(const Bunch& input, Slot& slot) override {
    sleep_until_done(slot.stream());
    const FinderResult found = window_.hits.times_ns.empty() ? FinderResult{} : finder_->finish(slot.stream());
    const TrackResults results{detector_, window_, found.track_hits, found.residuals, own_events(found.tracks)};
    for (const std::string& topic : topics_) {
      Bunch& bunch = outputs_.emplace_back(topic, input.successor()).second;
      if (topic == "tracks") bunch.set_body(results.message());
      if (topic == "arrays") results.pack_arrays(bunch, frames_);
      if (topic == "perigees") results.pack_perigees(bunch, frames_);
      if (topic == "display") results.pack_display(bunch, frames_);
      if (topic == "counts") pack_counts(results, static_cast<float>(settings_.resolution), bunch, frames_);
    }
  }

  void finish(const Bunch& /*input*/, Slot& /*slot*/) override {
    for (auto& [topic, bunch] : outputs_) context_.emit(topic, std::move(bunch));
    outputs_.clear();
  }

 private:
  std::span<const Event> own_events(std::span<const Track> found) {
    events_.take(found);
    if (window_.body.by_event()) return events_.by_slice();
    const int drift_reach_ns = reach_ns(detector_.drift);
    events_.keep_own(window_.hits.times_ns, std::span(window_.starts).first(window_.slices.size()),
                     static_cast<int>(window_.body.slices_before()), static_cast<int>(window_.body.slices_after()),
                     drift_reach_ns);
    return events_.by_time(static_cast<float>(settings_.event_slack), drift_reach_ns);
  }

  TracksSettings settings_;
  std::shared_ptr<const Tables> tables_;
  const StrawDetector& detector_;
  Context& context_;
  std::unique_ptr<Finder> finder_;
  bool use_isochrones_ = true;
  HitWindow window_;
  EventBuilder events_;
  FramePool frames_;
  std::vector<std::string> topics_;  ///< They were wanted when the bunch was started.
  std::vector<std::pair<std::string, Bunch>> outputs_;
};

class TracksWorkers : public WorkerRing {
 public:
  TracksWorkers(const TracksSettings& settings, Context& context)
      : WorkerRing(context, [&, tables = std::make_shared<const Tables>(settings.detector)] {
          return std::make_unique<TracksWorker>(settings, tables, context);
        }) {}
};

}  // namespace

DeviceType tracks_type() {
  return define<TracksSettings, TracksWorkers>(
      {.name = "tracks",
       .help = "Merges straw-tube hits and silicon points by time, and finds and fits the tracks among them.",
       .most_inputs = 64,
       .accepts = {"Hits"},
       .topics = {{"tracks", "Tracks", "Events, their tracks and the tracks' hits"},
                  {"arrays", "TrackArrays", "The same as arrays, for high rates"},
                  {"display", "EventDisplay", "One event of each bunch, to be drawn"},
                  {"perigees", "PerigeeArrays", "Their helices with covariances, as an array"},
                  {"counts", "TrackCounts", "Occupancies and residuals, for a track-monitor"}},
       .computes = true,
       .recovery = always(Recovery::stateless),
       .front = {{"buncher", factory<TracksSettings, Buncher>()}}});
}

}  // namespace wakeline::tracks
