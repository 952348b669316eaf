#include "services/radar/radar_job.hpp"

#include <algorithm>

#include "common/text/time.hpp"
#include "services/radio/sample_source.hpp"
#include "services/simulate/simulate_job.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline {
namespace {

struct RadarFlags {
  bool save_maps = false;

  void declare(SettingList& list) {
    list.add(save_maps, {"save_maps", "Write each map as map-000000.npy, ...: complex64 [Doppler, rising; delay]"});
  }
};

DeviceEntry files(const JobRequest& request, bool save_maps) {
  std::vector<std::string> topics{"radar.detections", "radar.health", "radar.previews"};
  if (save_maps) topics.emplace_back("radar.maps");
  return request.device("files", "radar-files", {{"input", topics}, {"out", {request.out}}});
}

Topology radar_topology(const JobRequest& request) {
  const auto flags = read_settings<RadarFlags>(request.flags);
  Topology topology{sample_source(request, 2)};

  SettingList filtering;
  const DeviceEntry filter = request.device("fir", "fir", {{"input", {"source"}}});
  filter.type->declare(filtering);
  if (std::ranges::any_of(filtering.settings(),
                          [&](const Setting& setting) { return request.flags.contains(setting.key); })) {
    topology.push_back(filter);
  }
  topology.push_back(request.device("radar", "radar", {{"input", {topology.back().name}}}));
  topology.push_back(files(request, flags.save_maps));
  request.add_feeds(topology, {"radar.detections", "radar.health"});
  return topology;
}

Topology demo_topology(const JobRequest& request, double duration_s, const std::string& endpoint) {
  Topology topology = demo_antennas(request, duration_s);
  topology.insert(
      topology.end(),
      {request.device("fir", "fir", {{"input", {"antennas"}}, {"shift", {"150k"}}, {"bandwidth", {"200k"}}}),
       request.device("radar", "radar",
                      {{"input", {"fir"}},
                       {"cpi_samples", {"100000"}},
                       {"delays", {"160"}},
                       {"max_doppler", {"150"}},
                       {"pfa", {"1e-7"}}}),
       request.device("feed", "publish",
                      {{"input", {"radar.detections"}}, {"bind", {endpoint}}, {"wait_for_subscribers", {"1"}}})});
  if (!request.out.empty()) topology.push_back(files(request, false));
  request.add_feeds(topology, {"radar.detections", "aircraft.states"});
  return topology;
}

void show_detections(const Bunch& bunch) {
  if (!bunch.holds<v1::Detections>()) return;
  if (bunch.header.sequence() % 10 == 0)
    fmt::print("\n{:12}  {:>10}  {:>12}  {:>10}  {:>8}\n", "time (UTC)", "range (km)", "Doppler (Hz)", "rate (m/s)",
               "SNR (dB)");
  const auto message = bunch.body<v1::Detections>();
  std::string time = format_time(message.time_ns()).substr(11, 12);
  if (message.detections().empty()) fmt::print("{}  no detections\n", time);
  for (const v1::Detection& target : message.detections()) {
    fmt::print("{:12}  {:10.2f}  {:12.1f}  {:10.1f}  {:8.1f}\n", std::exchange(time, ""),
               target.bistatic_range_m() / 1e3, target.doppler_hz(), target.range_rate_mps(), target.snr_db());
  }
}

}  // namespace

Job radar_job() {
  SettingList own;
  RadarFlags().declare(own);
  return {.name = "radar",
          .help = "Detect targets in a two-channel recording, into detections.csv and a picture",
          .inputs_help =
              "One input with two channels, or two with the reference first: SigMF, raw, a FIFO, - for standard input, "
              "zmq:ENDPOINT for GNU Radio, soapy:ARGS for a radio, or receive:ENDPOINT for your program",
          .types = {"iq-file", "gnuradio", "soapy", "radar", "fir"},
          .own_flags = own.settings(),
          .topology = radar_topology,
          .demo = demo_topology,
          .show = show_detections};
}

}  // namespace wakeline
