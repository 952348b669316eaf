#include "common/launch/launch.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "common/base/strings.hpp"
#include "common/link/endpoint.hpp"
#include "common/link/keys.hpp"
#include "common/process/signals.hpp"

namespace wakeline {
namespace {

using namespace std::chrono_literals;

/// No device's name can have an '@', so the launcher's files are its own.
constexpr const char* launcher_name = "@launcher";
/// One request to stop can arrive twice, for the process and for its group. Signals this close count as one.
constexpr auto repeated_signal_window = 500ms;
/// A process that has not left this long after its order is killed. Its results are whole by then.
constexpr auto leave_timeout = 5s;

v1::Order drain_order() {
  v1::Order order;
  order.set_drain(true);
  return order;
}

v1::Order start_order(const std::string& topology, const Placement& placement) {
  v1::Order order;
  v1::Order::Start& start = *order.mutable_start();
  start.set_topology(topology);
  start.mutable_nodes()->Assign(placement.nodes.begin(), placement.nodes.end());
  start.set_first_port(placement.first_port);
  start.set_secret_key(new_secret_key());
  return order;
}

}  // namespace

Launch::Launch(const Topology& topology, const LaunchSettings& settings, const RunFolder& folder)
    : signals_(catch_signals({SIGUSR1, SIGCHLD})),
      folder_(folder.path()),
      run_lock_(folder_, launcher_name, false),
      status_(folder_, launcher_name, settings.name) {
  std::signal(SIGCHLD, SIG_DFL);
  std::vector<std::string> nodes = settings.on_slurm ? SlurmAllocation::granted_nodes() : std::vector<std::string>{};
  const std::vector<Process> processes = plan_processes(topology, folder_, {nodes, 1});
  // On a cluster the results may lie on another node, so each sink locks its own.
  for (const Process& process : processes) {
    if (process.lock_results && nodes.empty()) locks_.push_back(process.lock_results(process.table, process.run_id));
  }
  // A short run could otherwise put its results in place before its feed had failed.
  for (const Process& process : processes) {
    if (nodes.empty()) std::ranges::for_each(process.served, check_unused);
  }
  // The children read a copy, so that they all see one topology even if its file changes or is a pipe.
  const std::string text = format_topology(topology);
  if (!(std::ofstream(folder_ / "topology.toml") << text << std::flush))
    throw Failure("{}: cannot be written: {}", folder_.string(), system_cause());
  std::optional<v1::Order> start;
  if (!nodes.empty())
    start = start_order(text, allocation_.emplace(std::move(nodes), folder_, settings.first_port).placement());

  for (const Process& process : processes) {
    add_child(process, settings.log_level, start);
    std::vector<std::size_t>& receivers = receivers_.emplace_back();
    for (const ReceiverWiring& receiver : process.wiring.receivers)
      receivers.push_back(
          std::ranges::find(processes, receiver.name, [](const Process& other) { return other.wiring.name; }) -
          processes.begin());
  }
}

void Launch::add_child(const Process& process, const std::string& log_level, const std::optional<v1::Order>& start) {
  SpawnOptions command{allocation_ ? allocation_->step(process.node) : std::vector<std::string>{},
                       {"OMP_WAIT_POLICY=passive"}};
  const std::filesystem::path folder = allocation_ ? std::filesystem::path(allocation_->folder(process.node)) : folder_;
  command.args.insert(command.args.end(),
                      {std::filesystem::read_symlink("/proc/self/exe"), "device", process.wiring.name,
                       folder / "topology.toml", "--log-level", log_level, "--run-dir", folder});
  children_.emplace_back(process, std::move(command), start);
}

Launch::~Launch() { reap_all(0s); }

void Launch::reap_all(Clock::duration timeout) noexcept {
  if (timeout == 0s) std::ranges::for_each(children_, &Child::kill);
  const auto deadline = Clock::now() + timeout;
  for (Child& child : children_) child.reap(deadline);
}

/// A child is expendable once it has finished, and so has every process that it feeds.
bool Launch::is_expendable(std::size_t child) const {
  return children_[child].finished() &&
         std::ranges::all_of(receivers_[child], [&](std::size_t receiver) { return is_expendable(receiver); });
}

void Launch::stop_requested() {
  const auto now = Clock::now();
  if (draining_since_) {
    if (now - *draining_since_ > repeated_signal_window)
      throw Failure("aborted while draining; the results are not complete");
    return;
  }
  draining_since_ = now;
  spdlog::warn("draining; interrupt again to abort");
  for (Child& child : children_) child.order(drain_order());
}

bool Launch::supervise(std::chrono::milliseconds timeout) {
  if (over_) return false;
  std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}};
  for (std::size_t i = 0; i < children_.size(); ++i) {
    Child& child = children_[i];
    if (child.is_due()) {
      child.start(is_expendable(i));
      if (draining_since_ || stopped_by_device_) child.order(drain_order());
    }
    if (!child.alive()) timeout = std::min(timeout, 10ms);
    watched.push_back({child.descriptor(), POLLIN, 0});
  }
  show();
  ::poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  while (const int signal = take_signal(signals_)) {
    if (signal == SIGINT || signal == SIGTERM || (signal != SIGCHLD && !draining_since_)) stop_requested();
  }
  // Time for which this process was itself stopped is not held against the others.
  const auto now = Clock::now();
  const auto passed = std::min<Clock::duration>(now - std::exchange(watched_, now), 2 * heartbeat);
  for (std::size_t i = children_.size(); i-- > 0;) children_[i].watch(is_expendable(i), passed);
  const auto asks_to_stop = [](const Child& child) { return !child.stop_reason().empty(); };
  if (std::ranges::any_of(children_, asks_to_stop) && !std::exchange(stopped_by_device_, true)) {
    for (Child& child : children_) child.order(drain_order());
  }
  if (!std::ranges::all_of(children_, &Child::finished)) return true;

  v1::Order leave;
  leave.set_leave(true);
  for (Child& child : children_) child.order(leave);
  reap_all(leave_timeout);
  over_ = true;
  return false;
}

void Launch::show() {
  if (Clock::now() - shown_ < heartbeat) return;
  shown_ = Clock::now();
  std::vector<v1::DeviceStatus> devices;
  std::ranges::transform(children_, std::back_inserter(devices), &Child::status);
  status_.show(devices, true);
}

std::string Launch::progress() const {
  std::string last;
  for (const Child& child : children_) last = child.status().progress().empty() ? last : child.status().progress();
  return last;
}

std::vector<std::string> Launch::summary() const {
  std::vector<std::pair<std::string, std::string>> entries;
  std::string back_end;
  for (const Child& child : children_) {
    for (const std::string& line : child.summary()) {
      if (!line.starts_with("back end ") || std::exchange(back_end, line) != line)
        entries.emplace_back(child.name(), line);
    }
    if (child.status().restarts() > 0)
      entries.emplace_back(child.name(), counted(child.status().restarts(), "restart"));
    for (const std::string& line : child.set_aside()) entries.emplace_back(child.name(), line);
  }
  std::size_t width = 0;
  for (const auto& [name, line] : entries) width = std::max(width, name.size());
  std::vector<std::string> lines;
  lines.reserve(entries.size());
  for (const auto& [name, line] : entries) lines.push_back(fmt::format("{:{}}  {}", name, width, line));
  return lines;
}

void Launch::check_whole() const {
  for (const Child& child : children_) {
    if (!child.stop_reason().empty()) throw Failure("{}: {}", child.name(), child.stop_reason());
  }
  std::int64_t count = 0;
  for (const Child& child : children_) count += std::ssize(child.set_aside());
  if (count > 0) throw Failure("{} set aside, so the results have gaps", counted(count, "bunch"));
}

}  // namespace wakeline
