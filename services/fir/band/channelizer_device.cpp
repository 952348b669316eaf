#include "common/base/time.hpp"
#include "common/device/workers.hpp"
#include "services/fir/band/band_cutter.hpp"
#include "services/fir/devices.hpp"
#include "services/fir/wide_input.hpp"
#include "services/formats/sigmf/recording.hpp"

namespace wakeline::fir {
namespace {

/// The filters for one list of stations, which all lanes of a worker use.
struct BandPlan {
  std::string key;
  int window_blocks;
  radar::FilterBank bank;
};

struct SharedPlan {
  ChannelizerSettings settings;
  std::shared_ptr<const BandPlan> latest;

  std::shared_ptr<const BandPlan> plan_for(const v1::StationBand& band, Backend backend) {
    const double rate_hz = band.samples().rate_hz();
    std::vector<double> shifts;
    for (const v1::Station& station : band.stations()) shifts.push_back(station.shift_hz() / rate_hz);
    if (shifts.empty() || shifts.size() > max_stations ||
        !std::ranges::all_of(shifts, [](double shift) { return std::abs(shift) <= 1; }))
      throw BadMessage("its stations are not those of a band");
    std::string key(reinterpret_cast<const char*>(shifts.data()), std::span(shifts).size_bytes());
    key += fmt::format("{} {}", rate_hz, band.samples().frequency_hz());
    if (latest && latest->key == key) return latest;
    const BandDesign design = settings.design(band.samples());
    return latest = std::make_shared<const BandPlan>(
               BandPlan{key,
                        design.window_blocks(rate_hz, band.stations_size()),
                        {backend, design.filter.taps, design.filter.decimation, design.filter.stop_band, shifts}});
  }
};

class ChannelizerWorker : public Worker {
 public:
  ChannelizerWorker(const std::shared_ptr<SharedPlan>& shared, Context& context)
      : shared_(shared), context_(context), wide_(shared->settings.balance_iq) {}

  void start(const Bunch& input, Slot& slot) override {
    band_ = input.body<v1::StationBand>();
    check_channels(input, band_.samples());
    if (auto plan = shared_->plan_for(band_, context_.backend()); plan != plan_) {
      channelizer_.reset();
      plan_ = std::move(plan);
      channelizer_.emplace(context_.backend(), plan_->bank, plan_->window_blocks);
    }
    const radar::ChannelizerBlocks& blocks = plan_->bank.blocks;
    const std::int64_t count = channel_length(input, 0) - blocks.history();
    if (std::cmp_not_equal(band_.samples().history(), blocks.history()) || count < 1 ||
        count > std::int64_t{plan_->window_blocks} * blocks.advance() ||
        input.header.position() % blocks.decimation != 0)
      throw BadMessage("it was not cut with this channelizer's settings");

    const std::size_t stations = band_.stations_size();
    const std::size_t length = channelizer_->output_size(count);
    const auto samples = slot.scratch<Complex>(channel_length(input, 0));
    const auto rows = slot.scratch<Complex>(stations * length);
    output_ = input.successor();
    output_.header.set_position(input.header.position() / blocks.decimation);
    output_.header.set_duration_ns(
        duration_ns(static_cast<std::int64_t>(length), band_.samples().rate_hz() / blocks.decimation));
    wide_.begin(input, band_.samples(), slot);
    for (int channel = 0; channel < std::ssize(input.arrays); ++channel) {
      wide_.unpack(channel, {}, samples, slot);
      channelizer_->apply(samples, input.header.position(), rows, slot.stream());
      output_.add_array(std::to_string(channel), complex_float, {stations, length}, slot.download(rows));
    }
    wide_.fetch_faults(slot);
  }

  void finish(const Bunch& input, Slot& /*slot*/) override {
    *band_.mutable_samples() = wide_.describe(input, plan_->bank.blocks.decimation);
    output_.set_body(band_);
    context_.emit("band", std::exchange(output_, {}));
  }

 private:
  std::shared_ptr<SharedPlan> shared_;
  Context& context_;
  WideInput wide_;
  std::shared_ptr<const BandPlan> plan_;
  std::optional<radar::Channelizer> channelizer_;
  v1::StationBand band_;
  Bunch output_;
};

struct ChannelizerDevice : Workers<ChannelizerWorker> {
  ChannelizerDevice(const ChannelizerSettings& settings, Context& context)
      : Workers(std::make_shared<SharedPlan>(SharedPlan{settings}), context) {}
};

}  // namespace

DeviceType channelizer_type() {
  return define<ChannelizerSettings, ChannelizerDevice>(
      {.name = "channelizer",
       .help =
           "Cuts the stations of a wide band out of every channel, each as `fir` with a shift and a bandwidth would.",
       .most_inputs = 1,
       .accepts = {"Samples"},
       .topics = {{"band", "StationBand", "Complex floats for each channel, with a row for each station"}},
       .computes = true,
       .recovery = always(Recovery::stateless),
       .front = {{"cutter", factory<ChannelizerSettings, BandCutter>()}}});
}

}  // namespace wakeline::fir
