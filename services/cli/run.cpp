#include <unistd.h>

#include <cstdio>

#include "common/launch/launch.hpp"
#include "common/link/subscriber.hpp"
#include "services/catalogue.hpp"
#include "services/cli/commands.hpp"
#include "services/cli/metrics.hpp"

namespace wakeline::commands {
namespace {

using namespace std::chrono_literals;

void conclude(const Launch& running) {
  for (const std::string& line : running.summary()) fmt::print("{}\n", line);
  std::fflush(stdout);
  running.check_whole();
}

/// Shows progress on a terminal, and wipes it however the run ends.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(const std::string& text) const {
    if (terminal_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) != 0;
};

void supervise(const Topology& topology, const LaunchSettings& settings, const RunOptions& options) {
  const RunFolder folder;
  Launch running(topology, settings, folder);
  std::optional<MetricsServer> metrics;
  if (!options.metrics.empty()) metrics.emplace(options.metrics, options.insecure, folder.path());
  for (const ProgressLine line; running.supervise(200ms);) line.show(running.progress());
  conclude(running);
}

}  // namespace

void run(const TopologyFile& file, const RunOptions& options) {
  std::error_code a_pipe;
  supervise(read_topology(file.path, file.overrides, device_types()),
            {std::filesystem::weakly_canonical(file.path, a_pipe), file.log_level, !options.here, options.first_port},
            options);
}

void list_processes(const TopologyFile& file) {
  for (const Process& process : plan_processes(read_topology(file.path, file.overrides, device_types()), {})) {
    fmt::print("{}\n", process.wiring.name);
  }
}

void run_job(const std::string& name, const Topology& topology, const std::string& log_level) {
  supervise(topology, {name, log_level}, {});
}

void print_topology(const Topology& topology) {
  plan_processes(topology, {});
  fmt::print("{}", format_topology(topology));
}

void demo(const Job& job, const JobRequest& request, double duration_s, const std::string& log_level) {
  const RunFolder folder;
  const std::string endpoint = "ipc://" + (folder.path() / "subscribers").string();
  Launch running(job.demo(request, duration_s, endpoint), {"demo", log_level}, folder);
  Subscriber subscriber(endpoint, "");
  fmt::print("The {} demo is running; Ctrl-C ends it. To see its feed as JSON: wakeline sub {}\n", job.name, endpoint);
  for (bool more = true; more;) {
    std::fflush(stdout);
    const bool alive = running.supervise(0ms);
    const auto bunch = subscriber.receive(50ms);
    if (bunch) job.show(*bunch);
    more = alive || bunch;
  }
  fmt::print("\n");
  conclude(running);
}

}  // namespace wakeline::commands
