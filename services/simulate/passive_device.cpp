#include <algorithm>
#include <unordered_map>

#include "common/base/strings.hpp"
#include "common/device/archive.hpp"
#include "common/device/slot.hpp"
#include "services/formats/sigmf/recording.hpp"
#include "services/simulate/devices.hpp"
#include "services/simulate/sensors/sensor_sites.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline::simulate {
namespace {

constexpr int scene_block = radar::Scene::block;

/// These bound the memory of a bunch: its blocks times its echo paths, and its blocks.
constexpr std::size_t max_bunch_paths = 1 << 20;
constexpr std::size_t max_bunch_blocks = 1024;

/// Holds the steps of one run that are still needed, as [step, target].
struct TruthWindow {
  int first_step = 0;
  int steps = 0;
  std::vector<std::uint32_t> ids;
  std::array<std::vector<geometry::Vec3>, 2> arrays;  ///< The first has positions, and the second velocities.

  /// Forgets the steps before `kept`, and takes on the new bunch's targets.
  void extend(const TruthView& truth, int run, int kept) {
    std::unordered_map<std::uint32_t, std::size_t> columns;
    for (const std::uint32_t id : ids) columns.emplace(id, columns.size());
    for (int array = 0; array < 2; ++array) {
      std::vector<geometry::Vec3> values;
      for (int row = kept - first_step; row < steps; ++row) {
        for (const std::uint32_t id : truth.ids)
          values.push_back(columns.contains(id) ? arrays[array][row * ids.size() + columns[id]]
                                                : geometry::Vec3{geometry::absent});
      }
      for (int row = 0; row < truth.steps; ++row) {
        for (std::size_t column = 0; column < truth.ids.size(); ++column)
          values.push_back(truth.read(array, row, run, column));
      }
      arrays[array] = std::move(values);
    }
    steps += truth.steps - (kept - first_step);
    first_step = kept;
    ids = truth.ids;
  }

  int end_step() const { return first_step + steps; }
};

class PassiveIq : public Device {
 public:
  PassiveIq(const Table& table, Context& context)
      : settings_(read_settings<PassiveSettings>(table)),
        context_(context),
        sites_(table, context),
        slot_(context.backend()) {}

  void process(const Bunch& input) override {
    input_gap_ = input_gap_ || input.header.gap();
    if (input.is_bare_gap()) return;
    const TruthView truth(input);
    const bool is_first = !scene_;
    if (is_first) {
      first_ = truth.body;
      set_scene();
      step_s_ = truth.body.step_s();
    }
    if (truth.body.step_s() != step_s_ || truth.runs <= settings_.run ||
        (truth.first_step < window_.end_step() && !input_gap_))
      throw BadMessage("it does not continue the truth so far");
    const bool jumps = std::exchange(input_gap_, false) || truth.first_step != window_.end_step();
    if (is_first || jumps) start_ns_ = input.header.start_ns() - std::llround(truth.first_step * step_s_ * 1e9);
    if (jumps) {
      window_ = {truth.first_step};
      position_ = static_cast<std::int64_t>(std::ceil(truth.first_step * step_samples() / scene_block)) * scene_block;
      after_gap_ = true;
    }
    const int needed = std::min(step_at(position_), window_.end_step() - 1);
    window_.extend(truth, settings_.run, std::max(needed, window_.first_step));
    sites_.emit(settings_, input);
  }

  /// A little truth makes a great deal of signal, so a request to drain ends it here, as it would at a source.
  bool busy() const override { return is_due(last_sample() / scene_block * scene_block); }
  bool wants(const std::string& /*topic*/) const override { return !busy(); }

  void idle() override {
    if (busy()) record_toward(last_sample() / scene_block * scene_block);
  }

  void keep(Archive& archive) override {
    archive(first_, window_.first_step, window_.steps, window_.ids, window_.arrays, step_s_, start_ns_, position_,
            made_samples_, after_gap_, input_gap_);
    if (archive.restoring() && first_.has_frame()) set_scene();
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    while (is_due(last_sample())) record_toward(last_sample());
    context_.summarise(fmt::format("synthesised {:.1f} s of signal{}",
                                   static_cast<double>(made_samples_) / settings_.rate_hz,
                                   scene_ && position_ < last_sample() ? ", and stopped on request" : ""));
    if (hears_past_horizon_)
      context_.summarise("the transmitter is below the receiver's horizon, and its direct signal is not weakened");
  }

 private:
  double step_samples() const { return step_s_ * settings_.rate_hz; }
  int step_at(std::int64_t sample) const { return static_cast<int>(static_cast<double>(sample) / step_samples()); }
  std::int64_t last_sample() const { return std::llround((window_.end_step() - 1) * step_samples()); }

  bool is_due(std::int64_t end) const { return scene_ && position_ < end && window_.steps > 1 && !context_.draining(); }

  void set_scene() {
    radar::SceneSettings scene = settings_.scene(TruthFrame::of(first_.frame()), static_cast<int>(first_.runs()));
    // Receivers that hear different transmitters or runs share no waveform and no noise.
    scene.seed = first_.seed() ^ stable_hash(fmt::format(
                                     "{} {} {} {}", settings_.run, settings_.frequency_hz + settings_.station_hz,
                                     std::llround(length(scene.transmitter)), std::llround(length(scene.receiver))));
    const auto location = [&](const geometry::Vec3& point) { return n_vector_of(scene.coordinates.ecef(point)); };
    hears_past_horizon_ =
        scene.horizon.enabled && scene.horizon.hides(location(scene.receiver), location(scene.transmitter));
    scene_ = std::make_unique<radar::Scene>(context_.backend(), scene);
  }

  void record_toward(std::int64_t end) {
    const std::size_t paths = settings_.paths(window_.ids.size());
    const auto max_samples =
        static_cast<std::int64_t>(std::clamp<std::size_t>(max_bunch_paths / paths, 1, max_bunch_blocks)) * scene_block;
    record(std::min(max_samples, end - position_));
  }

  void record(std::size_t count) {
    const std::int64_t end = position_ + static_cast<std::int64_t>(count);
    const int first = std::clamp(step_at(position_), window_.first_step, window_.end_step() - 2);
    const int steps = std::clamp(step_at(end + scene_block) + 2, first + 2, window_.end_step()) - first;
    const std::size_t targets = window_.ids.size();
    slot_.reset();
    const auto upload = [&](const std::vector<geometry::Vec3>& values) {
      const auto rows = std::span(values).subspan((first - window_.first_step) * targets, steps * targets);
      return slot_.upload_staged(slot_.stage<geometry::Vec3>(std::as_bytes(rows))).data();
    };
    const radar::TargetStates states{
        upload(window_.arrays[0]), upload(window_.arrays[1]), first, steps, static_cast<int>(targets), step_samples()};
    const auto reference = slot_.scratch<Complex>(count);
    const auto surveillance = slot_.scratch<Complex>(settings_.antennas() * count);
    scene_->record(position_, states, reference, surveillance, slot_.stream());

    Bunch bunch;
    bunch.add_array("0", complex_float, {count}, slot_.download(reference));
    for (std::size_t antenna = 0; antenna < settings_.antennas(); ++antenna) {
      bunch.add_array(fmt::to_string(antenna + 1), complex_float, {count},
                      slot_.download(surveillance.subspan(antenna * count, count)));
    }
    v1::Samples samples;
    samples.set_rate_hz(settings_.rate_hz);
    samples.set_frequency_hz(settings_.frequency_hz);
    samples.set_origin("the simulated antennas");
    bunch.set_body(samples);
    bunch.header.set_position(position_);
    bunch.header.set_start_ns(start_ns_ + duration_ns(position_, settings_.rate_hz));
    bunch.header.set_duration_ns(duration_ns(end - position_, settings_.rate_hz));
    bunch.header.set_gap(std::exchange(after_gap_, false));
    slot_.stream().wait();
    context_.emit("samples", std::move(bunch));
    made_samples_ += end - position_;
    position_ = end;
    context_.show_progress(fmt::format("{:.1f} s of signal", static_cast<double>(made_samples_) / settings_.rate_hz));
  }

  PassiveSettings settings_;
  Context& context_;
  SensorSites sites_;
  Slot slot_;
  std::unique_ptr<radar::Scene> scene_;
  v1::Truth first_;
  TruthWindow window_;
  double step_s_ = 1;
  std::int64_t start_ns_ = 0;
  std::int64_t position_ = 0;
  std::int64_t made_samples_ = 0;
  bool after_gap_ = false;
  bool input_gap_ = false;
  bool hears_past_horizon_ = false;
};

}  // namespace

DeviceType passive_iq_type() {
  return define_sensor<PassiveSettings, PassiveIq>(
      {.name = "passive-iq",
       .help =
           "Synthesises what a passive radar's antennas hear of a broadcast: the direct path, clutter, the targets' "
           "echoes and noise, with the faults of a cheap receiver.",
       .most_inputs = 1,
       .accepts = {"Truth"},
       .topics = {{"samples", "Samples", "The reference and then each surveillance channel, as cf32"},
                  SensorSites::topic()},
       .computes = true,
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline::simulate
