#include "services/radar/radar_settings.hpp"

#include "common/link/bunch.hpp"
#include "services/payloads/station_band.hpp"

namespace wakeline::radar {
namespace {

template <class Work>
auto with_input_errors(const Work& work) try {
  return work();
} catch (const std::invalid_argument& error) {
  throw InputError("{}", error.what());
}

}  // namespace

void RadarSettings::declare(SettingList& list) {
  list.add(station, {"station", "The names of the stations to take from a band, or a name for a plain input"});
  list.add(interval,
           {"interval",
            "The length of a coherent processing interval; with none, it follows from the rate and the frequency", "s",
            1e-6, 1e6});
  list.add(cpi_samples, {"cpi_samples", "In place of `interval`, its length after any decimation", "samples",
                         intervals::min_interval_samples, intervals::max_interval_samples});
  list.add(overlap, {"overlap", "The share of an interval that the next one repeats", "", 0, 0.95});
  list.add(max_range, {"max_range", "The map reaches this bistatic range; with none, 100 km and at least 400 delays",
                       "m", 0, 1e12});
  list.add(delays, {"delays", "In place of `max_range`, the map has the delays from 0 to one less than this", "samples",
                    1, intervals::max_delays});
  list.add(
      max_speed,
      {"max_speed", "The map reaches this bistatic range rate, on either side; with none, 500 m/s and at least 300 Hz",
       "m/s", 0, 1e5});
  list.add(max_doppler,
           {"max_doppler", "In place of `max_speed`, the map has the Doppler lines up to this", "Hz", 0, 1e12});
  list.add(window, {.key = "window",
                    .help = "The taper over an interval, which lowers Doppler side lobes",
                    .choices = {"none", "hann"}});
  list.add(reference_channel,
           {"reference_channel", "The channel of the antenna that faces the transmitter", "", 0, most_arrays - 1});
  list.add(surveillance_channel,
           {"surveillance_channel", "The channel of the antenna that faces the targets", "", 0, most_arrays - 1});
  list.add(antennas.east_m,
           {"antennas_east_m",
            "How far east each antenna of a coherent array is; they take the channels from `surveillance_channel` on",
            "m", -1e4, 1e4});
  list.add(antennas.north_m, {"antennas_north_m", "How far north each antenna of the array is", "m", -1e4, 1e4});
  list.add(antennas.phases_deg,
           {"antennas_phase_deg", "The phase that each antenna's cable and receiver add, if they are not matched",
            "degrees", -360, 360});
  list.add(antennas.facing_deg,
           {"antennas_facing_deg",
            "Targets lie within 90 degrees of this bearing; with none, all round the array; a line needs it", "degrees",
            -360, 360});
  list.add(align, {.key = "align",
                   .help = "Find and follow the differences between the channels' times, clocks and carriers",
                   .choices = {"auto", "off"}});
  list.add(max_offset, {"max_offset", "The largest offset to look for, either way", "samples", 1, 1 << 22});
  list.add(clutter, {.key = "clutter",
                     .help = "Least-squares cancellation over the whole interval (eca), or in batches (eca-b)",
                     .choices = {"none", "eca", "eca-b"}});
  list.add(clutter_delays, {"clutter_delays",
                            "Cancel clutter at this many delays; 0 is all of the map's, as far as the limits allow, "
                            "and any clutter that is found beyond",
                            "samples", 0, max_clutter_taps});
  list.add(clutter_lead,
           {"clutter_lead", "Also cancel this many negative delays, which a direct signal between two samples reaches",
            "samples", 0, 1024});
  list.add(clutter_batches,
           {"clutter_batches", "Batches in an interval for eca-b; more follow faster clutter and blind more lines", "",
            1, 1024});
  list.add(clutter_loading,
           {"clutter_loading", "Diagonal loading, relative to the reference's spectrum", "", 1e-12, 1});
  list.add(pfa, {"pfa", "The probability of a false alarm in each cell", "", 1e-30, 0.1});
  list.add(min_doppler, {"min_doppler", "Report nothing slower than this; with cancellation, never lines -1, 0 and 1",
                         "Hz", 0, 1e12});
  list.add(min_delay,
           {"min_delay",
            "Report nothing nearer than this; with none and cancellation, nothing in the direct signal's main lobe",
            "samples", 0, 65536});
  list.add(neighbours,
           {.key = "neighbours",
            .help = "What becomes of the echoes of broadcasts that reach in over the channel's edges; auto drops them "
                    "in a band, and in a job with `bandwidth`",
            .choices = {"auto", "drop", "keep"}});
}

void RadarSettings::check() const {
  if (reference_channel == surveillance_channel)
    throw InputError("`reference_channel` and `surveillance_channel` are both {}", reference_channel);
  check_station_names(station, "station");
  with_input_errors([&] { RadarOptions::check(); });
}

std::vector<int> RadarSettings::channels() const {
  std::vector<int> all{reference_channel};
  for (int channel = surveillance_channel; std::ssize(all) <= antennas.count(); ++channel) {
    if (channel != reference_channel) all.push_back(channel);
  }
  return all;
}

int RadarSettings::interval_samples(const Band& band) const {
  return with_input_errors([&] { return RadarOptions::interval_samples(band); });
}

ChainSettings RadarSettings::chain(const Band& band, int samples) const {
  return with_input_errors([&] { return RadarOptions::chain(band, samples); });
}

}  // namespace wakeline::radar
