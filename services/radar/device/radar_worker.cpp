#include <spdlog/spdlog.h>

#include <set>

#include "common/base/time.hpp"
#include "common/device/workers.hpp"
#include "services/payloads/station_band.hpp"
#include "services/radar/device/chain_pool.hpp"
#include "services/radar/device/results.hpp"
#include "services/radar/device/station_batches.hpp"
#include "services/radar/devices.hpp"
#include "services/radar/radar_settings.hpp"

namespace wakeline::radar {
namespace {

/// The previews of a large band are smaller, so that together they have about 2²³ cells at most.
Pooling preview_pooling(const MapShape& shape, std::uint32_t band_stations) {
  constexpr double max_rows = 640;
  constexpr double max_columns = 1000;
  const double shrink = std::max(1.0, std::sqrt(max_rows * max_columns * band_stations / 0x1p23));
  return Pooling::within(shape, static_cast<int>(max_rows / shrink), static_cast<int>(max_columns / shrink));
}

/// What the lanes of a worker share.
struct WorkerState {
  explicit WorkerState(RadarSettings given) : settings(std::move(given)) {}

  RadarSettings settings;
  ChainPool chains;
  std::map<std::string, std::string> faults;  ///< Each station that has a lasting fault is here with its text.
  std::set<std::string> crowded;              ///< These stations have had a stronger neighbour.
  StationBatches batches;
};

/// What the aligner says of an interval, in the kernels' units.
IntervalSignals aligned_signals(const v1::Interval& interval) {
  const v1::Alignment& alignment = interval.alignment();
  IntervalSignals signals{
      .drift = {alignment.carrier_offset_hz() / interval.samples().rate_hz(), alignment.clock_offset_ppm() * 1e-6},
      .direct_delay = alignment.offset_fraction(),
      .direct_delay_sigma = alignment.offset_sigma_samples(),
      .far_windows = {interval.far_windows().begin(), interval.far_windows().end()}};
  for (const v1::Interval::Blank& blank : interval.blanks())
    signals.blanks.push_back({static_cast<int>(blank.first()), static_cast<int>(blank.end())});
  return signals;
}

bool has_usable_alignment(const v1::Interval& interval) {
  const v1::Alignment& alignment = interval.alignment();
  const auto is_in_history = [&](std::int64_t first) {
    return first + window_taps - 1 <= interval.samples().history();
  };
  return std::abs(alignment.clock_offset_ppm()) <= 1000 &&
         std::abs(alignment.carrier_offset_hz()) <= interval.samples().rate_hz() &&
         std::abs(alignment.offset_fraction()) <= 1 && std::isfinite(alignment.offset_sigma_samples()) &&
         std::ranges::all_of(interval.far_windows(), is_in_history);
}

class RadarWorker : public MultiPassWorker {
 public:
  RadarWorker(const std::shared_ptr<WorkerState>& shared, Context& context)
      : shared_(shared),
        settings_(shared->settings),
        context_(context),
        wants_maps_(context.wanted("maps")),
        wants_previews_(context.wanted("previews")),
        pinned_(staging_memory(context.backend()), gpu::HeldWork::usual_pinned_bytes),
        held_(std::bind_front(&StationBatches::run, &shared->batches), pinned_.span()) {}

  void start(const Bunch& input, Slot& /*slot*/) override {
    accept(input);
    chain_ = shared_->chains.take(context_.backend(), plan_, interval_.band_stations());
    shared_->batches.prepare(interval_.band_stations(), context_);
  }

  void compute(const Bunch& input, Slot& slot) override {
    held_.hold(slot.stream().cuda(), [&] { run_chain(input, slot); });
  }

  void finish(const Bunch& input, Slot& /*slot*/) override {
    shared_->chains.give_back(std::move(chain_));
    const IntervalResults results{interval_, plan_, input.header.start_ns() + input.header.duration_ns() / 2};
    const v1::Health health =
        results.health(result_, {reinterpret_cast<const SampleFaults*>(faults_.bytes.data()), input.arrays.size()});
    warn_of(health);
    if (result_.has_stronger_neighbour) warn_of_neighbour(health);

    const auto result = [&](const google::protobuf::Message& body) {
      Bunch bunch = input.successor();
      bunch.set_body(body);
      return bunch;
    };
    const auto emit_map = [&](const char* topic, const Pooling& pooling, Element element, Frame values) {
      if (values.bytes.empty()) return;
      Bunch bunch = result(results.axes(pooling));
      bunch.add_array("map", element,
                      {static_cast<std::size_t>(pooling.rows), static_cast<std::size_t>(pooling.columns)},
                      std::move(values));
      context_.emit(topic, std::move(bunch));
    };
    context_.emit("detections", result(results.detections(result_.targets)));
    context_.emit("health", result(health));
    emit_map("previews", pooling_, real_float, std::exchange(preview_, {}));
    emit_map("maps", {1, 1, plan_.detection.shape.lines(), plan_.detection.shape.delays}, complex_float,
             std::exchange(map_, {}));
  }

 private:
  void run_chain(const Bunch& input, Slot& slot) {
    const int samples = plan_.detection.samples;
    // An upload that waited behind a kernel would hold up those of other streams.
    std::vector<const std::byte*> raw;
    for (const Frame& array : input.arrays) raw.push_back(slot.upload(array));
    const auto faults = slot.scratch<SampleFaults>(input.arrays.size());
    slot.stream().zero(faults.data(), faults.size_bytes());
    const auto unpacked = [&](int channel, std::int64_t before) {
      const auto values = slot.scratch<Complex>(channel_length(input, channel));
      unpack(raw_samples(input, channel, interval_.samples(), raw[channel], before, samples), {}, values,
             &faults[channel], slot.stream());
      return values;
    };
    IntervalSignals signals = aligned_signals(interval_);
    signals.reference = unpacked(0, interval_.samples().history());
    for (int channel = 1; channel < std::ssize(input.arrays); ++channel)
      signals.surveillance.emplace_back(unpacked(channel, interval_.margin()));
    faults_ = slot.download(faults);

    const auto map = slot.scratch<Complex>(plan_.detection.shape.cells());
    std::optional<Preview> preview;
    if (wants_previews_) preview = {pooling_, slot.scratch<float>(std::size_t{1} * pooling_.rows * pooling_.columns)};
    chain_->start(signals, map, preview, slot.stream());
    result_ = chain_->finish(slot.stream());
    if (wants_maps_) map_ = slot.download(map);
    if (preview) preview_ = slot.download(preview->decibels);
  }

  void accept(const Bunch& input) {
    auto interval = input.body<v1::Interval>();
    check_samples(input, interval.samples());
    const Band band{interval.samples().rate_hz(), interval.samples().frequency_hz()};
    const std::int64_t samples = channel_length(input, 0) - interval.samples().history() - interval.lead();
    const int usual = settings_.interval_samples(band);
    bool fits = std::ssize(input.arrays) == 1 + settings_.antennas.count() && has_usable_alignment(interval) &&
                interval.band_stations() <= max_stations && samples <= usual &&
                samples >= (settings_.has_given_interval() ? usual : RadarSettings::min_default_samples);
    for (int channel = 1; channel < std::ssize(input.arrays); ++channel)
      fits = fits && channel_length(input, channel) == samples + 2 * std::int64_t{interval.margin()};
    if (fits) plan_ = settings_.chain(band, static_cast<int>(samples));
    if (!fits || std::cmp_less(interval.samples().history(), plan_.history()) ||
        std::cmp_not_equal(interval.lead(), plan_.lead()))
      throw BadMessage("it was not cut with this radar's settings");
    plan_.drops_neighbours =
        settings_.neighbours == "auto" ? interval.band_stations() > 0 : settings_.neighbours == "drop";
    interval_ = std::move(interval);
    pooling_ = preview_pooling(plan_.detection.shape, interval_.band_stations());
  }

  /// A fault that lasts is logged when it starts. The health topic has it for every interval.
  void warn_of(const v1::Health& health) {
    std::string fault;
    if (health.reference().faults().invalid_share() + health.surveillance().faults().invalid_share() > 0) {
      fault = "has NaN or infinite samples, which are read as zero";
    } else if (health.silent()) {
      fault = "has a silent channel: over half of its samples are zero";
    } else if (health.dead_antennas_size() > 0) {
      fault = fmt::format("has no broadcast on antenna {} of the array, which is left out",
                          fmt::join(health.dead_antennas(), " and "));
    }
    const std::string& station = health.station().name();
    if (fault.empty()) return static_cast<void>(shared_->faults.erase(station));
    if (std::exchange(shared_->faults[station], fault) == fault) return;
    spdlog::warn("the interval {}at {} {}", station.empty() ? "" : "of " + printable(station) + " ",
                 format_time(health.time_ns()), fault);
  }

  /// A neighbour's skirt comes and goes with its programme, so this is logged only once.
  void warn_of_neighbour(const v1::Health& health) {
    const v1::Station& station = health.station();
    if (!shared_->crowded.insert(station.name()).second) return;
    spdlog::warn(
        "{} has its strongest broadcast near the edge of its channel, and leaves out that one's echoes; if that is the "
        "one you want, check the frequency",
        station.name().empty() ? "the station" : printable(station.name()));
  }

  std::shared_ptr<WorkerState> shared_;
  const RadarSettings& settings_;
  Context& context_;
  bool wants_maps_;
  bool wants_previews_;
  Buffer<std::byte> pinned_;
  gpu::HeldWork held_;
  ChainSettings plan_{};
  Pooling pooling_{};
  std::unique_ptr<Chain> chain_;

  v1::Interval interval_;
  Frame faults_;
  ChainResult result_{};
  Frame map_;
  Frame preview_;
};

class RadarWorkers : public Workers<RadarWorker> {
 public:
  RadarWorkers(const std::shared_ptr<WorkerState>& shared, Context& context)
      : Workers(shared, context), shared_(shared), context_(context) {}

  void process(const Bunch& input) override {
    while (lanes() < shared_->batches.wanted_lanes()) add_lane(std::make_unique<RadarWorker>(shared_, context_));
    Workers::process(input);
  }

 private:
  std::shared_ptr<WorkerState> shared_;
  Context& context_;
};

}  // namespace

std::unique_ptr<Device> make_radar_worker(const Table& table, Context& context) {
  return std::make_unique<RadarWorkers>(std::make_shared<WorkerState>(read_settings<RadarSettings>(table)), context);
}

}  // namespace wakeline::radar
