#include "services/fir/band/channelizer_settings.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/strings.hpp"

namespace wakeline::fir {
namespace {

/// The spacing of the channels of FM, DAB and television, which lie under 150 MHz, under 300 MHz, and above.
double usual_bandwidth_hz(double frequency_hz) {
  return frequency_hz < 150e6 ? 200e3 : frequency_hz < 300e6 ? 1.712e6 : 8e6;
}

}  // namespace

int BandDesign::window_blocks(double rate_hz, int stations) const {
  // A window lasts a tenth of a second, unless it would have more values than this, coming in or going out.
  constexpr double max_values = 0x1p21;
  constexpr double windows_per_s = 10;
  const double outputs_per_input = std::max(1.0, static_cast<double>(stations) / blocks.decimation);
  return std::max(
      1, static_cast<int>(std::min(rate_hz / windows_per_s, max_values / outputs_per_input)) / blocks.advance());
}

void ChannelizerSettings::declare(SettingList& list) {
  list.add(stations,
           {"stations",
            "The stations of a band, as distances from the centre such as -300k,50k or as frequencies such as "
            "97.7M; `auto` finds the broadcasts in the spectrum"});
  list.add(names, {"names", "A name for each of the `stations`, in place of its frequency"});
  list.add(bandwidth,
           {"bandwidth",
            "The width of each station; with none, 200 kHz under 150 MHz, 1.712 MHz under 300 MHz, and 8 MHz "
            "above that",
            "Hz", 1e-3, 1e12});
  list.add(transition,
           {"transition", "The width of the filter's slope; with none, a fifth of the bandwidth", "Hz", 1e-3, 1e12});
  list.add(decimate, {"decimate", "Keep one sample in this many; 0 is the rate over the bandwidth, rounded down", "", 0,
                      1 << 16});
  list.add(
      balance_iq,
      {"balance_iq", "First remove the mirror image of unequal I and Q; `wakeline radar` does so with cancellation"});
  list.add(reference_channel,
           {"reference_channel", "The channel in whose spectrum `auto` looks", "", 0, most_arrays - 1});
}

bool ChannelizerSettings::finds_stations() const {
  return stations.size() == 1 && lower_case(trimmed(stations[0])) == "auto";
}

std::vector<double> ChannelizerSettings::frequencies_hz() const {
  std::vector<double> frequencies;
  for (const std::string& words : stations) {
    std::string plain = words;
    for (const char* prefix : {"k", "M", "G"}) plain = replaced(plain, fmt::format(" {}Hz", prefix), prefix);
    plain = replaced(plain, "Hz", "");
    for (const std::string_view word : split(plain, ",; \t")) {
      if (lower_case(word) == "auto") throw InputError("`stations` is either auto alone, or a list of frequencies");
      const auto frequency_hz = parse_scaled_number(word);
      if (!frequency_hz)
        throw InputError("`stations` has '{}', which is no number; write -300k,50k or 97.7M,98.3M or auto",
                         excerpt(word));
      frequencies.push_back(*frequency_hz);
    }
  }
  return frequencies;
}

void ChannelizerSettings::check() const {
  check_station_names(names, "names");
  if (finds_stations() && !names.empty()) throw InputError("`names` needs a list of `stations`, not auto");
  if (finds_stations()) return;
  const std::size_t count = frequencies_hz().size();
  if (count == 0) throw InputError("`stations` is empty; give their distances from the centre, or auto");
  if (count > max_stations) throw InputError("`stations` lists {}, and the limit is {}", count, max_stations);
  if (!names.empty() && names.size() != count)
    throw InputError("`names` has {} for {}", counted(std::ssize(names), "name"),
                     counted(static_cast<int>(count), "station"));
}

BandDesign ChannelizerSettings::design(const v1::Samples& samples) const {
  FirSettings filter;
  filter.bandwidth = bandwidth.value_or(usual_bandwidth_hz(samples.frequency_hz()));
  filter.transition = transition;
  filter.decimate = decimate;
  if (*filter.bandwidth > samples.rate_hz()) {
    throw InputError("a station of {:.10g} Hz is wider than the input's {:.10g} Hz; give a smaller `bandwidth`",
                     *filter.bandwidth, samples.rate_hz());
  }
  const FirDesign low_pass = filter.design(samples.rate_hz());
  return {low_pass, *filter.bandwidth, radar::ChannelizerBlocks::for_filter(low_pass.taps.size(), low_pass.decimation)};
}

std::vector<v1::Station> ChannelizerSettings::given_stations(const v1::Samples& samples) const {
  const double reach_hz = samples.rate_hz() / 2;
  std::vector<v1::Station> given;
  for (const double value_hz : frequencies_hz()) {
    const double shift_hz = std::abs(value_hz) <= reach_hz ? value_hz : value_hz - samples.frequency_hz();
    const double centre_hz = samples.frequency_hz();
    if (value_hz != 0 && centre_hz > 0 && std::abs(value_hz * 1e6 - centre_hz) <= reach_hz)
      throw InputError("`stations` has {0:.10g}, which is in hertz; for {0:.10g} MHz, write {0:.10g}M", value_hz);
    if (std::abs(shift_hz) > reach_hz) {
      throw InputError(
          "a station at {:.10g} MHz is outside the band, which {}", value_hz / 1e6,
          centre_hz != 0
              ? fmt::format("runs from {:.10g} to {:.10g} MHz", (centre_hz - reach_hz) / 1e6,
                            (centre_hz + reach_hz) / 1e6)
              : fmt::format("reaches {:.10g} MHz from its centre; give the distance from that, or give `frequency`",
                            reach_hz / 1e6));
    }
    v1::Station station = station_at(shift_hz, samples);
    if (!names.empty()) station.set_name(names[given.size()]);
    if (std::ranges::count(given, station.name(), &v1::Station::name) > 0)
      throw InputError("`stations` has {} twice", station.name());
    given.push_back(station);
  }
  return given;
}

v1::Station station_at(double shift_hz, const v1::Samples& samples) {
  v1::Station station;
  station.set_shift_hz(shift_hz);
  if (samples.frequency_hz() != 0) station.set_frequency_hz(samples.frequency_hz() + shift_hz);
  station.set_name(samples.frequency_hz() != 0 ? fmt::format("{:.10g} MHz", station.frequency_hz() / 1e6)
                                               : fmt::format("shift {:.10g} kHz", shift_hz / 1e3));
  return station;
}

}  // namespace wakeline::fir
