#include "common/launch/launch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "common/device/signals.hpp"

namespace wakeline {
namespace {

/// Workers share the cores, and their idle threads sleep so that the other devices can run.
void limit_threads(int workers) {
  cpu_set_t cores;
  ::sched_getaffinity(0, sizeof cores, &cores);
  ::setenv("OMP_NUM_THREADS", std::to_string(std::max(1, CPU_COUNT(&cores) / workers)).c_str(), 0);
  ::setenv("OMP_WAIT_POLICY", "passive", 0);
}

/// The child inherits the blocked signals, so one that comes before it is ready waits for it.
pid_t start_child(std::vector<std::string> words, int workers, int reports) {
  const pid_t launcher = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw Failure("cannot start a process: {}", system_cause());
  if (child > 0) return child;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != launcher) ::_exit(1);
  ::fcntl(reports, F_SETFD, 0);
  limit_threads(workers);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  ::execv(arguments[0], arguments.data());
  Reporter(reports).report(ReportKind::error, fmt::format("{}: cannot be started: {}", words[0], system_cause()));
  ::_exit(1);
}

}  // namespace

Launch::Launch(const std::vector<Process>& processes, const std::vector<std::string>& arguments,
               const RunFolder& folder)
    : signals_(catch_signals({SIGINT, SIGTERM, SIGCHLD})) {
  std::signal(SIGCHLD, SIG_DFL);
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  try {
    for (const Process& process : processes) {
      std::array<int, 2> ends{};
      if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Failure("cannot start a process: {}", system_cause());
      Child& child = children_.emplace_back(Child{.name = process.wiring.name, .reports = Descriptor(ends[0])});
      const Descriptor theirs(ends[1]);
      std::vector<std::string> words{program, "device", child.name};
      words.insert(words.end(), arguments.begin(), arguments.end());
      words.insert(words.end(), {"--run-dir", folder.path(), "--report-to", std::to_string(theirs.get())});
      child.id = start_child(words, process.wiring.share.workers, theirs.get());
    }
  } catch (...) {
    kill_all();
    throw;
  }
}

Launch::~Launch() { kill_all(); }

void Launch::kill_all() noexcept {
  for (const Child& child : children_) {
    if (child.id != 0) ::kill(child.id, SIGKILL);
  }
  for (const Child& child : children_) {
    if (child.id != 0) ::waitpid(child.id, nullptr, 0);
  }
}

void Launch::read_reports(Child& child) {
  std::array<char, most_report_bytes> datagram{};
  while (child.reports) {
    const ssize_t size = ::recv(child.reports.get(), datagram.data(), datagram.size(), MSG_DONTWAIT);
    if (size == 0) child.reports = Descriptor();
    if (size <= 0) return;
    std::string text(datagram.data() + 1, size - 1);
    // clang-format off
    switch (static_cast<ReportKind>(datagram[0])) {
      case ReportKind::progress: progress_ = std::move(text); break;
      case ReportKind::summary: child.summary.push_back(std::move(text)); break;
      case ReportKind::error: child.error = std::move(text); break;
    }
    // clang-format on
  }
}

void Launch::reap(Child& child) {
  int status = 0;
  if (child.id == 0 || ::waitpid(child.id, &status, WNOHANG) == 0) return;
  child.id = 0;
  read_reports(child);
  if (WIFSIGNALED(status))
    throw Failure("{} died ({}), so the run has failed", child.name, ::strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) == 0) return;
  if (child.error.empty())
    throw Failure("{} ended with status {}, so the run has failed", child.name, WEXITSTATUS(status));
  if (WEXITSTATUS(status) == 2) throw InputError("{}", child.error);
  throw Failure("{}: {}", child.name, child.error);
}

void Launch::stop_requested() {
  const auto now = std::chrono::steady_clock::now();
  if (draining_since_) {
    // One request can arrive twice, for the process and for its group.
    if (now - *draining_since_ > std::chrono::milliseconds(500))
      throw Failure("aborted while draining; the results are not complete");
    return;
  }
  draining_since_ = now;
  spdlog::warn("draining; interrupt again to abort");
  for (const Child& child : children_) {
    if (child.id != 0) ::kill(child.id, SIGTERM);
  }
}

bool Launch::supervise(std::chrono::milliseconds patience) {
  std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}};
  for (const Child& child : children_) watched.push_back({child.reports.get(), POLLIN, 0});
  ::poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
  while (const int signal = take_signal(signals_)) {
    if (signal != SIGCHLD) stop_requested();
  }
  for (Child& child : children_) {
    read_reports(child);
    reap(child);
  }
  return std::ranges::any_of(children_, &Child::id);
}

std::vector<std::string> Launch::summary() const {
  std::size_t width = 0;
  for (const Child& child : children_) width = std::max(width, child.summary.empty() ? 0 : child.name.size());
  std::vector<std::string> lines;
  std::string back_end;
  for (const Child& child : children_) {
    for (const std::string& line : child.summary) {
      if (line.starts_with("back end ") && std::exchange(back_end, line) == line) continue;
      lines.push_back(fmt::format("{:{}}  {}", child.name, width, line));
    }
  }
  return lines;
}

}  // namespace wakeline
