#include "common/device/process.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "common/device/device_loop.hpp"
#include "common/device/signals.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

/// ZeroMQ allocates each frame that it receives. Memory that malloc keeps is not faulted in again for every one.
void keep_freed_memory() {
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

}  // namespace

v1::DeviceStatus Process::first_status() const {
  v1::DeviceStatus status;
  status.set_name(wiring.name);
  status.set_type(type);
  for (const InputWiring& input : wiring.inputs) {
    for (const InputWiring::Sender& sender : input.senders) {
      if (std::ranges::count(status.senders(), sender.name) == 0) status.add_senders(sender.name);
    }
  }
  return status;
}

void run_process(const Process& process, const Reporter& reporter) {
  keep_freed_memory();
  std::signal(SIGXFSZ, SIG_IGN);
  const Descriptor signals = catch_signals({SIGINT, SIGTERM, SIGUSR1});
  const bool works = !process.wiring.finished;
  std::optional<Checkpoints> checkpoints;
  std::optional<Strikes> strikes;
  if (works && process.stateless()) strikes.emplace(process.wiring.run_folder / (process.wiring.name + ".strikes"));
  if (works && !process.stateless() && process.recovery != Recovery::none) checkpoints.emplace(process);
  bool has_set_aside = false;
  try {
    Links links(checkpoints ? checkpoints->wiring() : process.wiring, signals.get());
    Monitor monitor(process, links, reporter);
    if (works) has_set_aside = DeviceLoop(process, links, monitor, reporter, checkpoints, strikes).run();
    if (reporter.launcher() != nullptr) {
      // A peer that crashes now needs this one's answers until it has finished too.
      monitor.update([](v1::DeviceStatus& status) { status.set_state(v1::STOPPED); });
      monitor.await_leave();
    } else {
      links.close();
    }
  } catch (const NeverStarted&) {
    spdlog::warn("no other device appeared, so there was nothing to drain");
  }
  if (checkpoints) checkpoints->journal().remove();
  if (strikes) strikes->remove();
  std::filesystem::remove(process.scratch_file());
  spdlog::info("stopped");
  if (has_set_aside && reporter.launcher() == nullptr)
    throw Failure("bunches were set aside, so the results have gaps");
}

}  // namespace wakeline
