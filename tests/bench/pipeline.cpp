#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <filesystem>

#include "common/link/subscriber.hpp"
#include "common/text/descriptor.hpp"
#include "tests/bench/cases.hpp"
#include "tests/reference/signals.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline::bench {
namespace {

using namespace reference;
using Clock = std::chrono::steady_clock;

constexpr int samples = 1 << 22;
constexpr Echo target{300, 77, -25};
constexpr int offset = 1000;

/// A file in memory that child processes inherit.
class MemoryFile {
 public:
  explicit MemoryFile(std::span<const std::byte> bytes) : file_(::memfd_create("wakeline-bench", 0)) {
    if (::write(file_.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
      throw Failure("cannot write: {}", system_cause());
  }

  std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Descriptor file_;
};

MemoryFile as_ci16(const Signal& signal, float scale) {
  std::vector<std::int16_t> parts;
  for (const Complex& value : signal) {
    for (const float part : {value.re, value.im}) parts.push_back(static_cast<std::int16_t>(std::lrint(part * scale)));
  }
  return MemoryFile(std::as_bytes(std::span(parts)));
}

pid_t start_run(const std::string& topology) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("wakeline");
  std::string run = "run";
  std::string quiet = "--log-level=off";
  std::string file = topology;
  const std::array words{program.data(), run.data(), file.data(), quiet.data(), static_cast<char*>(nullptr)};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Failure("{} cannot be started", program);
  return child;
}

bool has_target(const v1::Detections& message) {
  return std::ranges::any_of(message.detections(), [](const v1::Detection& found) {
    return std::hypot(found.delay_samples() - target.delay, found.doppler_hz() - target.line) < 0.5;
  });
}

/// The rate is one interval a second, so that lines are hertz. The clock runs at the subscriber, over intervals in
/// mid-stream, so that neither starting up nor what the queues held at the start counts.
void radar_pipeline(benchmark::State& state, Backend backend) {
  const int timed = backend == Backend::cuda ? 256 : 8;
  const int untimed = backend == Backend::cuda ? 16 : 4;
  Signal reference = noise(samples, 1);
  Signal surveillance = noise(samples, 2);
  for (const Echo& echo : {Echo{0, 0, 30}, target}) add_echo(surveillance, reference, 0, echo);
  std::ranges::rotate(surveillance, surveillance.end() - offset);
  const MemoryFile first = as_ci16(reference, 4000);
  const MemoryFile second = as_ci16(surveillance, 100);
  const std::string feed =
      fmt::format("ipc://{}/wakeline-bench-{}", std::filesystem::temp_directory_path().string(), ::getpid());
  const std::string topology = fmt::format(R"([devices]
source = {{ type = "iq-file", path = ["{}", "{}"], format = "ci16_le", rate = {}, repeat = {} }}
radar = {{ type = "radar", input = "source", cpi_samples = {}, delays = 2048, max_doppler = 512, backend = "{}" }}
feed = {{ type = "publish", input = "radar.detections", bind = "{}", wait_for_subscribers = 1 }}
)",
                                           first.path(), second.path(), samples, timed + 2 * untimed, samples,
                                           backend == Backend::cuda ? "cuda" : "cpu", feed);
  const MemoryFile file(std::as_bytes(std::span(topology)));

  for ([[maybe_unused]] const auto iteration : state) {
    const pid_t launcher = start_run(file.path());
    Subscriber subscriber(feed, "");
    std::vector<Clock::time_point> arrivals;
    int status = 0;
    for (bool more = true; more;) {
      const auto bunch = subscriber.receive(std::chrono::milliseconds(100));
      more = bunch || ::waitpid(launcher, &status, WNOHANG) == 0;
      if (bunch && !bunch->header.end() && has_target(bunch->body<v1::Detections>())) arrivals.push_back(Clock::now());
    }
    if (status != 0 || std::ssize(arrivals) != timed + 2 * untimed) {
      state.SkipWithError("the run failed, or missed the target");
      return;
    }
    state.SetIterationTime(std::chrono::duration<double>(arrivals[untimed + timed] - arrivals[untimed]).count());
  }
  state.SetItemsProcessed(std::int64_t{timed} * samples);
}

}  // namespace

void add_pipeline_cases() { add("pipeline/radar", radar_pipeline, true); }

}  // namespace wakeline::bench
