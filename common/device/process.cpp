#include "common/device/process.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "common/device/process_context.hpp"
#include "common/device/signals.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

using namespace std::chrono_literals;

/// ZeroMQ allocates each frame that it receives. Memory that malloc keeps is not faulted in again for every one.
void keep_freed_memory() {
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

/// Returns whether the source was stopped before its end.
bool produce_all(Device& device, const Links& links) {
  while (!links.draining()) {
    if (!device.produce()) return false;
  }
  return true;
}

std::vector<Bunch> process_all(Device& device, Links& links, ProcessContext& context, const Process& process) {
  std::vector<Bunch> ends;
  while (ends.size() < process.wiring.inputs.size()) {
    std::optional<Bunch> input =
        links.receive(device.busy() ? 200us : 50ms, [&](const std::string& topic) { return device.wants(topic); });
    if (!input) {
      device.idle();
    } else if (input->header.end()) {
      if (input->header.stopped()) links.drain();
      device.input_ended(input->topic);
      ends.push_back(std::move(*input));
    } else {
      try {
        device.process(*input);
      } catch (const BadMessage& error) {
        links.reject(*input, error.what());
        if (process.stateless) context.emit_gaps(*input);
      }
    }
  }
  return ends;
}

}  // namespace

void run_process(const Process& process, const Reporter& reporter) {
  keep_freed_memory();
  std::signal(SIGXFSZ, SIG_IGN);
  const Descriptor signals = catch_signals({SIGINT, SIGTERM});
  try {
    Links links(process.wiring, signals.get());
    ProcessContext context(process, links, reporter);
    const std::unique_ptr<Device> device = process.make(process.table, context);
    links.set_running();
    spdlog::info("running");
    {
      const bool stopped = process.wiring.inputs.empty() && produce_all(*device, links);
      const std::vector<Bunch> ends = process_all(*device, links, context, process);
      device->finish(ends);
      context.end_topics(ends, stopped);
    }
    links.close();
    if (links.bad_messages() > 0) context.summarise("dropped " + counted(links.bad_messages(), "bad message"));
  } catch (const NeverStarted&) {
    spdlog::warn("no other device appeared, so there was nothing to drain");
  }
  spdlog::info("stopped");
}

}  // namespace wakeline
