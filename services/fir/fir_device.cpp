#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "common/device/archive.hpp"
#include "common/device/workers.hpp"
#include "kernels/radar/fir.hpp"
#include "services/fir/devices.hpp"
#include "services/fir/fir_settings.hpp"
#include "services/fir/wide_input.hpp"
#include "services/formats/sigmf/recording.hpp"
#include "services/payloads/cutter.hpp"

namespace wakeline::fir {
namespace {

/// A window lasts a tenth of a second, within bounds that keep both the cost of a message and its size small.
constexpr double windows_per_s = 10;
constexpr double min_window_samples = 0x1p14;
constexpr double max_window_samples = 0x1p19;

/// Cuts on the filter's own blocks, so that not one bit of the result depends on how the source cut its bunches.
class FirCutter : public Cutter {
 public:
  FirCutter(FirSettings settings, Context& context) : Cutter(context), settings_(std::move(settings)) {}

  void keep(Archive& archive) override {
    Cutter::keep(archive);
    archive(rate_hz_, rate_changes_, design_.taps, design_.decimation, blocks_, length_, next_);
  }

 private:
  void start_run(const v1::Samples& samples) override {
    if (samples.rate_hz() != rate_hz_) follow_rate(samples.rate_hz());
    next_ = queue().start();
  }

  void follow_rate(double rate_hz) {
    design_ = settings_.design(rate_hz);
    if (std::exchange(rate_hz_, rate_hz) > 0) {
      ++rate_changes_;
      spdlog::info("the rate is now {:.10g} Hz: {}", rate_hz, describe_design());
    }
    if (const double edge_hz = settings_.cutoff.value_or(settings_.bandwidth.value_or(0) / 2);
        std::abs(settings_.shift) + edge_hz > rate_hz_ / 2 && edge_hz < rate_hz_ / 2)
      spdlog::warn("the band passes the edge of the input's, so it takes in what lies at the other edge");
    blocks_ = radar::FirBlocks::for_taps(design_.taps.size());
    const auto wanted =
        static_cast<std::int64_t>(std::clamp(rate_hz_ / windows_per_s, min_window_samples, max_window_samples));
    length_ = (wanted + blocks_.granule() - 1) / blocks_.granule() * blocks_.granule();
  }

  void cut(bool run_over) override {
    std::vector<int> channels(queue().channels());
    std::iota(channels.begin(), channels.end(), 0);
    while (queue().end() - next_ >= (run_over ? 1 : length_)) {
      const std::int64_t count = std::min(length_, queue().end() - next_);
      Bunch window = queue().window(next_, count);
      v1::Samples samples = queue().describe(next_, count, channels);
      samples.set_history(blocks_.history);
      window.set_body(samples);
      for (const int channel : channels) {
        window.add_array(std::to_string(channel), queue().element(channel),
                         {static_cast<std::size_t>(blocks_.history + count)},
                         queue().share(channel, next_ - blocks_.history, blocks_.history + count));
      }
      context().emit(front_topic, std::move(window));
      next_ += count;
      queue().drop_before(next_ - blocks_.history);
    }
  }

  std::string describe_design() const {
    return fmt::format("{}, 1 sample in {} kept", counted(std::ssize(design_.taps), "tap"), design_.decimation);
  }

  void conclude() override {
    if (rate_hz_ == 0) return;
    context().summarise(describe_design() +
                        (rate_changes_ > 0 ? ", after " + counted(rate_changes_, "change") + " of the rate" : ""));
  }

  FirSettings settings_;
  double rate_hz_ = 0;
  std::int64_t rate_changes_ = 0;
  FirDesign design_{};
  radar::FirBlocks blocks_{};
  std::int64_t length_ = 0;
  std::int64_t next_ = 0;
};

class FirWorker : public Worker {
 public:
  FirWorker(FirSettings settings, Context& context)
      : settings_(std::move(settings)), context_(context), wide_(settings_.balance_iq) {}

  void start(const Bunch& input, Slot& slot) override {
    samples_ = read_samples(input);
    if (rate_hz_ != samples_.rate_hz()) prepare();
    if (std::cmp_not_equal(samples_.history(), filter_->blocks().history))
      throw BadMessage("its history is not this filter's");
    count_ = channel_length(input, 0) - samples_.history();
    skip_ = static_cast<int>((decimation_ - input.header.position() % decimation_) % decimation_);
    output_ = {};

    wide_.begin(input, samples_, slot);
    for (int channel = 0; channel < std::ssize(input.arrays); ++channel) {
      if (stays_real_ && !input.element(channel).complex) {
        filter<float>(input, channel, slot);
      } else {
        filter<Complex>(input, channel, slot);
      }
    }
    wide_.fetch_faults(slot);
  }

  void finish(const Bunch& input, Slot& /*slot*/) override {
    v1::Samples filtered = wide_.describe(input, decimation_);
    if (filtered.frequency_hz() != 0) filtered.set_frequency_hz(filtered.frequency_hz() + settings_.shift);

    Bunch output = input.successor();
    output.header.set_position((input.header.position() + skip_) / decimation_);
    output.header.set_start_ns(input.header.start_ns() + duration_ns(skip_, rate_hz_));
    output.header.set_duration_ns(duration_ns(channel_length(output_, 0), filtered.rate_hz()));
    output.header.mutable_arrays()->Swap(output_.header.mutable_arrays());
    output.arrays = std::move(output_.arrays);
    output.set_body(filtered);
    context_.emit("samples", std::move(output));
  }

 private:
  void prepare() {
    const FirDesign design = settings_.design(samples_.rate_hz());
    rate_hz_ = samples_.rate_hz();
    decimation_ = design.decimation;
    stays_real_ =
        settings_.shift == 0 && std::ranges::all_of(design.taps, [](const Complex& tap) { return tap.im == 0; });
    filter_.reset();
    filter_ = std::make_unique<radar::FirFilter>(context_.backend(), design.taps, decimation_);
  }

  template <class Sample>
  void filter(const Bunch& input, int channel, Slot& slot) {
    constexpr bool real = std::is_same_v<Sample, float>;
    const auto samples = slot.scratch<Sample>(channel_length(input, channel));
    const auto filtered = slot.scratch<Sample>(filter_->output_size(count_, skip_));
    if constexpr (real) {
      wide_.unpack(channel, samples, slot);
    } else {
      const auto mixer =
          radar::Oscillator::at(input.header.position() - samples_.history(), -settings_.shift / rate_hz_);
      wide_.unpack(channel, mixer, samples, slot);
    }
    filter_->apply(samples, skip_, filtered, slot.stream());
    output_.add_array(std::to_string(channel), real ? real_float : complex_float, {filtered.size()},
                      slot.download(filtered));
  }

  FirSettings settings_;
  Context& context_;
  double rate_hz_ = 0;
  int decimation_ = 1;
  bool stays_real_ = false;
  std::unique_ptr<radar::FirFilter> filter_;
  WideInput wide_;

  v1::Samples samples_;
  std::int64_t count_ = 0;
  int skip_ = 0;
  Bunch output_;
};

}  // namespace

DeviceType fir_type() {
  return define<FirSettings, Workers<FirWorker>>(
      {.name = "fir",
       .help = "Shifts, filters and decimates every channel.",
       .most_inputs = 1,
       .accepts = {"Samples"},
       .topics = {{"samples", "Samples",
                   "Floats; real ones only if the input and the taps are real and there is no shift"}},
       .computes = true,
       .recovery = always(Recovery::stateless),
       .front = {{"cutter", factory<FirSettings, FirCutter>()}}});
}

}  // namespace wakeline::fir
