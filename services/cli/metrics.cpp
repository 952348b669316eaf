#include "services/cli/metrics.hpp"

#include "common/link/endpoint.hpp"
#include "common/text/error.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

using Status = v1::DeviceStatus;

struct Metric {
  const char* name;
  const char* help;
  double (*value)(const Status&);
};

constexpr std::array<Metric, 12> plain_metrics{{
    {"input_bunches_total", "Bunches taken", [](const Status& s) { return s.input().bunches(); }},
    {"input_bytes_total", "Bytes taken", [](const Status& s) { return s.input().bytes(); }},
    {"output_bunches_total", "Bunches given", [](const Status& s) { return s.output().bunches(); }},
    {"output_bytes_total", "Bytes given", [](const Status& s) { return s.output().bytes(); }},
    {"queued_bunches", "Inputs that wait to be taken", [](const Status& s) { return 1.0 * s.queued_bunches(); }},
    {"queued_bytes", "Their size", [](const Status& s) { return s.queued_bytes(); }},
    {"dropped_bunches_total", "Dropped by a live source", [](const Status& s) { return s.dropped_bunches(); }},
    {"bad_messages_total", "Dropped as malformed", [](const Status& s) { return s.bad_messages(); }},
    {"set_aside_bunches_total", "Bunches that killed their worker",
     [](const Status& s) { return 1.0 * s.set_aside_bunches(); }},
    {"restarts_total", "Times that the launcher started it again", [](const Status& s) { return 1.0 * s.restarts(); }},
    {"shared_bytes", "Shared memory that it owns", [](const Status& s) { return s.shared_bytes(); }},
    {"state", "0 starting, 1 running, 2 draining, 3 stopped",
     [](const Status& s) { return static_cast<double>(s.state()); }},
}};

std::string label(const std::string& text) { return replaced(replaced(printable(text), "\\", "\\\\"), "\"", "\\\""); }

}  // namespace

std::string format_metrics(const std::vector<LiveRun>& runs) {
  std::string text;
  const auto family = [&](std::string_view name, std::string_view help, const auto& add_lines) {
    text += fmt::format("# HELP wakeline_{0} {1}\n# TYPE wakeline_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const LiveRun& run : runs) {
      for (const Status& device : run.status.devices()) {
        add_lines(device, [&](double value, const std::string& more) {
          text += fmt::format("wakeline_{}{{topology=\"{}\",run=\"{}\",device=\"{}\"{}}} {}\n", name,
                              label(run.status.topology()), run.status.pid(), label(device.name()), more, value);
        });
      }
    }
  };
  family("device_info", "What each device is", [](const Status& device, const auto& line) {
    line(1, fmt::format(R"(,type="{}",backend="{}",node="{}")", label(device.type()), label(device.backend()),
                        label(device.node())));
  });
  for (const Metric& metric : plain_metrics)
    family(metric.name, metric.help, [&](const Status& device, const auto& line) { line(metric.value(device), ""); });
  family("latency_seconds", "From the source until this device is done, over its last 1,024 bunches",
         [](const Status& device, const auto& line) {
           if (!device.has_latency_median_s()) return;
           line(device.latency_median_s(), R"(,quantile="0.5")");
           line(device.latency_p99_s(), R"(,quantile="0.99")");
         });
  return text;
}

MetricsServer::MetricsServer(const std::string& address, bool insecure, const std::string& which)
    : server_([which](const HttpServer::Request& request) {
        if (request.path != "/metrics") return HttpServer::Answer{};
        return HttpServer::Answer{200, "text/plain; version=0.0.4", format_metrics(live_runs(which))};
      }) {
  const std::string full = address.find(':') == std::string::npos ? "127.0.0.1:" + address : address;
  check_endpoint("tcp://" + full);
  if (beyond_loopback("tcp://" + full) && !insecure)
    throw InputError("{} would show metrics to other machines; use 127.0.0.1, or give --insecure", full);
  const std::size_t colon = full.rfind(':');
  if (!server_.start(replaced(full.substr(0, colon), "*", "0.0.0.0"), std::stoi(full.substr(colon + 1))))
    throw InputError("{}: cannot be bound; is the port in use?", full);
}

}  // namespace wakeline
