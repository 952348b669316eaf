#include "services/radio/soapy.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "common/text/time.hpp"
#include "common/text/words.hpp"
#include "services/radio/radio_settings.hpp"
#include "services/radio/radio_source.hpp"

#ifdef WAKELINE_HAS_SOAPY
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Errors.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Logger.hpp>
#endif

namespace wakeline {
namespace {

struct SoapySettings : RadioSettings {
  std::vector<std::string> radios;
  int channels = 1;
  std::vector<double> frequency;
  std::vector<double> gain;
  std::vector<std::string> antenna;

  void declare(SettingList& list) {
    list.add(radios, {"radios", "SoapySDR's arguments for each of up to 8 radios, such as driver=rtlsdr,serial=1"});
    list.add(channels, {"channels", "Channels of each radio", "", 1, 8});
    RadioSettings::declare(list);
    list.add(frequency, {"frequency", "The centre frequency: one for all channels, or one for each", "Hz", 0, 1e15});
    list.add(gain,
             {"gain", "For soapy:ARGS: one for all channels, or one for each; by default automatic", "dB", -100, 200});
    list.add(antenna, {"antenna", "For soapy:ARGS: the input's name, one for all channels or one for each"});
  }

  void check() const {
#ifndef WAKELINE_HAS_SOAPY
    throw InputError("this build has no SoapySDR; install libsoapysdr-dev, and build again");
#endif
    if (radios.empty() || radios.size() > 8) throw InputError("`radios` needs the arguments of 1 to 8 radios");
    if (!rate || frequency.empty())
      throw InputError("a radio needs its `rate` and `frequency`, as in --rate 2.4M --frequency 98M");
    const std::size_t all = radios.size() * channels;
    for (const auto& [key, count] :
         {std::pair{"frequency", frequency.size()}, {"gain", gain.size()}, {"antenna", antenna.size()}}) {
      if (count > 1 && count != all)
        throw InputError("`{}` has {} values for {}", key, count, counted(static_cast<std::int64_t>(all), "channel"));
    }
  }
};

#ifdef WAKELINE_HAS_SOAPY

class SoapyRadio : public Radio {
 public:
  /// Drivers throw whatever they like.
  SoapyRadio(const SoapySettings& settings, std::size_t number, Context& context) try
      : name_("soapy:" + settings.radios[number]),
        channels_(settings.channels),
        device_(SoapySDR::Device::make(settings.radios[number]),
                [](SoapySDR::Device* device) { SoapySDR::Device::unmake(device); }) {
    if (const std::size_t has = device_->getNumChannels(SOAPY_SDR_RX); has < channels_.size())
      throw InputError("it has {}, and {} are asked for; name a second radio, or set `channels`",
                       counted(static_cast<std::int64_t>(has), "channel"), channels_.size());
    std::iota(channels_.begin(), channels_.end(), 0);
    for (const std::size_t channel : channels_) tune(settings, channel, number * channels_.size() + channel, context);
    rate_hz_ = device_->getSampleRate(SOAPY_SDR_RX, 0);
    frequency_hz_ = device_->getFrequency(SOAPY_SDR_RX, 0);
    if (!(std::abs(rate_hz_ / settings.rate.value_or(1) - 1) < 1e-3))
      throw InputError("it cannot sample at {:.10g} Hz, and offers {:.10g} Hz", settings.rate.value_or(0), rate_hz_);
    stream_ = device_->setupStream(SOAPY_SDR_RX, SOAPY_SDR_CF32, channels_);
  } catch (const std::exception& error) {
    throw InputError("soapy:{}: {}{}", settings.radios[number], error.what(),
                     dynamic_cast<const InputError*>(&error) != nullptr ? "" : "; see SoapySDRUtil --find");
  }

  SoapyRadio(const SoapyRadio&) = delete;
  SoapyRadio& operator=(const SoapyRadio&) = delete;

  ~SoapyRadio() override {
    device_->deactivateStream(stream_);
    device_->closeStream(stream_);
  }

  const SoapySDR::Device* device() const { return device_.get(); }

  void start(std::int64_t start_ns) {
    start_ns_ = start_ns;
    // The channels of some radios start together only at a set time.
    const bool timed = channels_.size() > 1 && device_->hasHardwareTime();
    int status = timed ? device_->activateStream(stream_, SOAPY_SDR_HAS_TIME, device_->getHardwareTime() + 100'000'000)
                       : SOAPY_SDR_NOT_SUPPORTED;
    if (status == 0) start_ns_ += 100'000'000;
    if (status == SOAPY_SDR_NOT_SUPPORTED) status = device_->activateStream(stream_);
    if (status != 0) throw Failure("{}: cannot be started: {}", name_, SoapySDR::errToStr(status));
  }

  bool read(std::deque<SampleRun>& into) override {
    constexpr std::size_t most = 1 << 15;
    SampleRun run{.rate_hz = rate_hz_, .frequency_hz = frequency_hz_};
    std::vector<void*> buffers(channels_.size());
    for (void*& buffer : buffers)
      buffer = run.channels.emplace_back(frames_.take(most * complex_float.bytes())).bytes.data();
    int flags = 0;
    long long time_ns = 0;
    run.count = device_->readStream(stream_, buffers.data(), most, flags, time_ns, 50'000);
    if (run.count == SOAPY_SDR_OVERFLOW || run.count == SOAPY_SDR_CORRUPTION) return overflowed_ = true;
    if (run.count == 0 || run.count == SOAPY_SDR_TIMEOUT) return true;
    if (run.count < 0) throw Failure("{}: cannot be read: {}", name_, SoapySDR::errToStr(static_cast<int>(run.count)));

    for (Frame& channel : run.channels) channel.bytes = channel.bytes.first(run.count * complex_float.bytes());
    run.first = place(run.count, (flags & SOAPY_SDR_HAS_TIME) != 0 ? std::optional(time_ns) : std::nullopt);
    run.start_ns = start_ns_ + duration_ns(run.first, rate_hz_);
    run.gap = std::exchange(overflowed_, (flags & SOAPY_SDR_END_ABRUPT) != 0);
    next_ = run.first + run.count;
    into.push_back(std::move(run));
    return true;
  }

 private:
  /// How much was lost is known from the radio's clock, or else guessed from the host's.
  std::int64_t place(std::int64_t count, std::optional<std::int64_t> radio_ns) {
    const auto samples = [&](std::int64_t ns) { return std::llround(static_cast<long double>(ns) * rate_hz_ / 1e9L); };
    if (!radio_ns)
      return overflowed_ && next_ > 0 ? std::max<std::int64_t>(next_, samples(now_ns() - start_ns_) - count) : next_;
    if (!radio_start_ns_) radio_start_ns_ = *radio_ns - duration_ns(next_, rate_hz_);
    const std::int64_t first = samples(*radio_ns - *radio_start_ns_);
    return first > next_ + 1 ? first : next_;
  }

  void tune(const SoapySettings& settings, std::size_t channel, std::size_t overall, Context& context) {
    const auto own = [&](const auto& values) { return values[values.size() == 1 ? 0 : overall]; };
    const auto check_within = [&](const char* key, double value, const SoapySDR::RangeList& ranges) {
      std::vector<std::string> words;
      for (const SoapySDR::Range& range : ranges) {
        if (range.minimum() == range.maximum() || (value >= range.minimum() && value <= range.maximum())) return;
        words.push_back(fmt::format("{:.10g} to {:.10g}", range.minimum(), range.maximum()));
      }
      if (!words.empty())
        throw InputError("its `{}` is {}, and cannot be {:.10g}", key, fmt::join(words, " or "), value);
    };
    device_->setSampleRate(SOAPY_SDR_RX, channel, settings.rate.value_or(0));
    if (!settings.antenna.empty()) {
      const std::vector<std::string> known = device_->listAntennas(SOAPY_SDR_RX, channel);
      if (std::ranges::count(known, own(settings.antenna)) == 0)
        throw InputError("it has no antenna '{}', but {}", excerpt(own(settings.antenna)), fmt::join(known, ", "));
      device_->setAntenna(SOAPY_SDR_RX, channel, own(settings.antenna));
    }
    check_within("frequency", own(settings.frequency), device_->getFrequencyRange(SOAPY_SDR_RX, channel));
    device_->setFrequency(SOAPY_SDR_RX, channel, own(settings.frequency));
    const bool automatic = settings.gain.empty() && device_->hasGainMode(SOAPY_SDR_RX, channel);
    if (device_->hasGainMode(SOAPY_SDR_RX, channel)) device_->setGainMode(SOAPY_SDR_RX, channel, automatic);
    if (!settings.gain.empty()) {
      check_within("gain", own(settings.gain), {device_->getGainRange(SOAPY_SDR_RX, channel)});
      device_->setGain(SOAPY_SDR_RX, channel, own(settings.gain));
    }
    context.summarise(fmt::format(
        "channel {} at {:.10g} MHz, with {}", overall, device_->getFrequency(SOAPY_SDR_RX, channel) / 1e6,
        automatic ? "automatic gain" : fmt::format("a gain of {:g} dB", device_->getGain(SOAPY_SDR_RX, channel))));
  }

  std::string name_;
  std::vector<std::size_t> channels_;
  std::shared_ptr<SoapySDR::Device> device_;
  SoapySDR::Stream* stream_ = nullptr;
  FramePool frames_;
  double rate_hz_ = 0;
  double frequency_hz_ = 0;
  std::int64_t start_ns_ = 0;
  std::optional<std::int64_t> radio_start_ns_;
  std::int64_t next_ = 0;
  bool overflowed_ = false;
};

/// All are tuned before any starts, so that they start close together.
std::vector<std::unique_ptr<Radio>> open_radios(const SoapySettings& settings, Context& context) {
  SoapySDR::registerLogHandler([](SoapySDRLogLevel level, const char* line) {
    spdlog::log(level <= SOAPY_SDR_WARNING ? spdlog::level::warn : spdlog::level::debug, "{}", printable(line));
  });
  context.cannot_wait();
  std::vector<std::unique_ptr<SoapyRadio>> radios;
  for (std::size_t i = 0; i < settings.radios.size(); ++i) {
    radios.push_back(std::make_unique<SoapyRadio>(settings, i, context));
    if (std::ranges::count(radios, radios.back()->device(), &SoapyRadio::device) > 1)
      throw InputError("soapy:{}: is a radio that is named twice; tell them apart, as with serial=",
                       settings.radios[i]);
  }
  const std::int64_t start_ns = now_ns();
  for (const auto& radio : radios) radio->start(start_ns);
  return {std::make_move_iterator(radios.begin()), std::make_move_iterator(radios.end())};
}

#else

std::vector<std::unique_ptr<Radio>> open_radios(const SoapySettings& /*settings*/, Context& /*context*/) { return {}; }

#endif

class Soapy : public RadioSource {
 public:
  Soapy(const SoapySettings& settings, Context& context)
      : RadioSource({fmt::format("soapy:{}", fmt::join(settings.radios, " and soapy:")), complex_float,
                     settings.full_scale, settings.duration},
                    open_radios(settings, context), context) {}
};

}  // namespace

DeviceType soapy_type() {
  return define<SoapySettings, Soapy>(
      {.name = "soapy",
       .help = "Takes samples from radios through SoapySDR, and flags their overflows as gaps.",
       .topics = {{"samples", "Samples", "One array of complex floats for each channel"}}});
}

}  // namespace wakeline
