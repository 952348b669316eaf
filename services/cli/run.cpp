#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/launch/launch.hpp"
#include "common/launch/plan.hpp"
#include "common/link/subscriber.hpp"
#include "common/text/words.hpp"
#include "services/catalogue.hpp"
#include "services/cli/commands.hpp"
#include "services/files/output_file.hpp"

namespace wakeline::commands {
namespace {

using namespace std::chrono_literals;

/// The children read a copy, so that they all see one topology even if its file changes or is a pipe.
Launch launch(const Topology& topology, const RunFolder& folder, const std::string& log_level) {
  const std::vector<Process> processes = plan_processes(topology, folder.path());
  OutputFile copy(folder.path() / "topology.toml");
  copy.write(format_topology(topology));
  copy.commit();
  return {processes, {copy.path(), "--log-level", log_level}, folder};
}

void print_summary(const Launch& running) {
  for (const std::string& line : running.summary()) fmt::print("{}\n", line);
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

void run_topology(const Topology& topology, const std::string& log_level) {
  const RunFolder folder;
  Launch running = launch(topology, folder, log_level);
  for (const ProgressLine line; running.supervise(200ms);) line.show(running.progress());
  print_summary(running);
}

}  // namespace

void run(const TopologyFile& file) {
  run_topology(read_topology(file.path, file.overrides, device_types()), file.log_level);
}

void list_processes(const TopologyFile& file) {
  for (const Process& process : plan_processes(read_topology(file.path, file.overrides, device_types()), {})) {
    fmt::print("{}\n", process.wiring.name);
  }
}

int device(const std::string& name, const TopologyFile& file, const std::string& run_folder, int report_to) {
  const Reporter reporter(report_to);
  try {
    const auto folder = run_folder.empty() ? shared_run_folder(file.path) : std::filesystem::absolute(run_folder);
    const std::vector<Process> processes =
        plan_processes(read_topology(file.path, file.overrides, device_types()), folder);
    std::vector<std::string> names;
    for (const Process& process : processes) {
      names.push_back(process.wiring.name);
      const bool only_worker = process.stateless && name == names.back() + ".0";
      if (name != names.back() && !only_worker) continue;
      const FolderSeat seat(folder, names.back(), run_folder.empty());
      run_process(process, reporter);
      return 0;
    }
    throw InputError("{}: has no process '{}'; its processes are {}", file.path, excerpt(name), fmt::join(names, ", "));
  } catch (const std::exception& error) {
    return reporter.fail(error);
  }
}

void run_job(const Job& job, const JobRequest& request, const std::string& log_level) {
  run_topology(job.topology(request), log_level);
}

void print_topology(const Job& job, const JobRequest& request) {
  const Topology topology = job.topology(request);
  plan_processes(topology, {});
  fmt::print("{}", format_topology(topology));
}

void demo(const Job& job, const JobRequest& request, double duration_s, const std::string& log_level) {
  const RunFolder folder;
  const std::string endpoint = "ipc://" + (folder.path() / "subscribers").string();
  Launch running = launch(job.demo(request, duration_s, endpoint), folder, log_level);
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
  print_summary(running);
}

}  // namespace wakeline::commands
