#include "services/radar/broadcast.hpp"

#include <algorithm>
#include <cmath>

#include "common/text/time.hpp"
#include "kernels/radar/scene.hpp"
#include "services/iq/recording.hpp"
#include "services/radar/radar_settings.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline {
namespace {

struct BroadcastSettings {
  double rate = 800e3;
  double frequency = 98e6;
  double station = 150e3;
  double bandwidth = 200e3;
  double duration = 0;
  int seed = 1;
  int offset = 1200;
  double noise_db = -35;
  std::vector<double> echo_ranges{42e3, 96e3, 171e3};
  std::vector<double> echo_rates{-310, 185, -95};
  std::vector<double> echo_levels{-52, -56, -60};

  void declare(SettingList& list) {
    list.add(rate, {"rate", "The sample rate", "Hz", 1e3, 1e8});
    list.add(frequency, {"frequency", "The centre frequency", "Hz", 1e6, 1e11});
    list.add(station, {"station", "The station's distance from the centre", "Hz", -5e7, 5e7});
    list.add(bandwidth, {"bandwidth", "The station's width; at most half the rate", "Hz", 100, 5e7});
    list.add(duration, {"duration", "Seconds of signal; 0 is for ever", "s", 0, 1e9});
    list.add(seed, {"seed", "Chooses the programme and the noise", "", 0, 2e9});
    list.add(offset, {"offset", "How late the surveillance channel is", "samples", 0, 1e6});
    list.add(noise_db,
             {"noise_db", "The surveillance channel's noise within the station's band, relative to the direct signal",
              "dB", -100, 0});
    list.add(echo_ranges, {"echo_ranges", "Each target's bistatic range at the start", "m", 0, 1e6});
    list.add(echo_rates, {"echo_rates", "Each target's range rate at the start; it circles, and turns back after 157 s",
                          "m/s", -3000, 3000});
    list.add(echo_levels, {"echo_levels", "Each echo's power, relative to the direct signal", "dB", -150, 0});
  }

  void check() const {
    if (echo_ranges.size() != echo_rates.size() || echo_ranges.size() != echo_levels.size()) {
      throw InputError(
          "`echo_ranges`, `echo_rates` and `echo_levels` have {}, {} and {} values; give one of each for every target",
          echo_ranges.size(), echo_rates.size(), echo_levels.size());
    }
    if (bandwidth > rate / 2 || bandwidth < rate / 1000 || std::abs(station) + bandwidth / 2 > rate / 2) {
      throw InputError(
          "`bandwidth` must be a thousandth to a half of the rate, and `station` must keep it inside the band");
    }
  }

  radar::SceneSettings scene() const {
    const auto in_samples = [&](double metres) { return metres / light_speed_mps * rate; };
    radar::SceneSettings settings{.seed = static_cast<std::uint64_t>(seed),
                                  .station = station / rate,
                                  .bandwidth = bandwidth / rate,
                                  .carrier = (frequency + station) / rate,
                                  .offset = offset,
                                  .noise_db = noise_db,
                                  .turn_samples = 100 * rate};
    settings.paths = {{0, 0, 0},
                      {in_samples(2.1e3), 0, -14},
                      {in_samples(7.4e3), 0, -20},
                      {in_samples(18e3), 0, -27},
                      {in_samples(55e3), 0, -36}};
    for (std::size_t i = 0; i < echo_ranges.size(); ++i) {
      settings.paths.push_back({in_samples(echo_ranges[i]), echo_rates[i] / light_speed_mps, echo_levels[i]});
    }
    return settings;
  }
};

class Broadcast : public Device {
 public:
  Broadcast(const BroadcastSettings& settings, Context& context)
      : settings_(settings), context_(context), scene_(settings.scene()), start_ns_(now_ns()) {}

  bool produce() override {
    std::int64_t count = std::min<std::int64_t>(std::llround(settings_.rate / 20), 1 << 18);
    if (settings_.duration > 0)
      count = std::min<std::int64_t>(count, std::llround(settings_.duration * settings_.rate) - position_);
    if (count == 0) return false;

    constexpr Element element{Scalar::i16, true};
    Bunch bunch;
    for (const char* name : {"0", "1"})
      bunch.add_array(name, element, {static_cast<std::size_t>(count)}, frames_.take(count * element.bytes()));
    const auto parts = [&](int channel) {
      return std::span(reinterpret_cast<std::int16_t*>(bunch.arrays[channel].bytes.data()), 2 * count);
    };
    scene_.record(position_, parts(0), parts(1));

    v1::Samples samples;
    samples.set_rate_hz(settings_.rate);
    samples.set_frequency_hz(settings_.frequency);
    samples.set_origin("the synthetic broadcast");
    bunch.set_body(samples);
    bunch.header.set_position(position_);
    bunch.header.set_start_ns(start_ns_ + duration_ns(position_, settings_.rate));
    bunch.header.set_duration_ns(duration_ns(count, settings_.rate));
    context_.emit("samples", std::move(bunch));
    position_ += count;
    context_.show_progress(fmt::format("{:.1f} s of signal", seconds()));
    return true;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    context_.summarise(fmt::format("synthesised {:.1f} s of signal", seconds()));
  }

 private:
  double seconds() const { return static_cast<double>(position_) / settings_.rate; }

  BroadcastSettings settings_;
  Context& context_;
  radar::Scene scene_;
  std::int64_t start_ns_;
  std::int64_t position_ = 0;
  FramePool frames_;
};

}  // namespace

DeviceType broadcast_type() {
  return define<BroadcastSettings, Broadcast>(
      {.name = "broadcast",
       .help = "Synthesises what two antennas hear of a digital broadcast: the direct path, clutter, moving echoes and "
               "noise.",
       .topics = {{"samples", "Samples", "The reference and the surveillance channel, as ci16"}}});
}

}  // namespace wakeline
