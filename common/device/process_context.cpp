#include "common/device/process_context.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/compute/gpu.hpp"
#include "common/text/time.hpp"
#include "common/text/words.hpp"

namespace wakeline {

ProcessContext::ProcessContext(const Process& process, Links& links, const Reporter& reporter)
    : process_(process), links_(links), reporter_(reporter) {
  for (const std::string& topic : process.topics) {
    const std::string name = process.topic_prefix + "." + topic;
    topics_[topic] = {name, std::ranges::count(process.wiring.receivers, name, &ReceiverWiring::topic) > 0};
  }
}

bool ProcessContext::wanted(std::string_view topic) const { return topics_.at(std::string(topic)).wanted; }

std::vector<std::string> ProcessContext::inputs() const {
  std::vector<std::string> topics;
  std::ranges::transform(process_.wiring.inputs, std::back_inserter(topics), &InputWiring::topic);
  return topics;
}

std::filesystem::file_time_type ProcessContext::began() const {
  std::error_code no_launcher;
  const auto written = std::filesystem::last_write_time(run_folder() / "topology.toml", no_launcher);
  return no_launcher ? std::filesystem::file_time_type::clock::now() : written;
}

Backend ProcessContext::backend() {
  if (backend_) return *backend_;
  const std::string& asked = process_.runtime.backend;
  const gpu::Probe gpu = asked == "cpu" ? gpu::Probe{false, "as asked"} : gpu::probe();
  if (asked == "cuda" && !gpu.found) {
    throw InputError("the cuda back end needs a GPU, and there is none to use ({}); choose cpu or auto",
                     gpu.description);
  }
  const std::string choice = fmt::format("back end {} ({})", gpu.found ? "cuda" : "cpu", gpu.description);
  spdlog::info("{}", choice);
  if (process_.wiring.share.worker == 0 && !topics_.contains(front_topic)) summarise(choice);
  return backend_.emplace(gpu.found ? Backend::cuda : Backend::cpu);
}

void ProcessContext::show_progress(const std::string& line) {
  if (Clock::now() - progress_shown_ < std::chrono::milliseconds(100)) return;
  progress_shown_ = Clock::now();
  reporter_.report(ReportKind::progress, line);
}

void ProcessContext::address(Bunch& bunch, const Topic& topic) const {
  bunch.topic = topic.name;
  bunch.header.set_stream_id(stable_hash(topic.name) ^ process_.identity);
  if (!process_.stateless) bunch.header.set_sequence(topic.next);
}

void ProcessContext::keep_pace(const Bunch& bunch, Topic& topic) {
  if (process_.runtime.pace == 0 || links_.acknowledged(bunch.topic, bunch.header.sequence())) return;
  const double wait_ns = std::min(static_cast<double>(bunch.header.duration_ns()) / process_.runtime.pace, 1e17);
  topic.due = topic.due.value_or(Clock::now()) + std::chrono::nanoseconds(static_cast<std::int64_t>(wait_ns));
  links_.sleep_until(*topic.due);
}

void ProcessContext::emit(std::string_view topic_name, Bunch bunch) {
  Topic& topic = topics_.at(std::string(topic_name));
  address(bunch, topic);
  keep_pace(bunch, topic);
  if (topic.after_drop) bunch.header.set_gap(true);
  const std::int64_t start_ns = bunch.header.start_ns();
  if (!process_.runtime.live) {
    links_.send(std::move(bunch));
  } else if (!links_.try_send(std::move(bunch))) {
    if (!topic.after_drop)
      spdlog::warn("the pipeline is behind and the buffer is full: dropping from {}", format_time(start_ns));
    topic.after_drop = true;
    ++dropped_;
    return;
  }
  topic.after_drop = false;
  ++topic.next;
}

void ProcessContext::emit_gaps(const Bunch& input) {
  Bunch gap = input.successor();
  gap.header.set_gap(true);
  for (const auto& [name, topic] : topics_) emit(name, gap);
}

void ProcessContext::end_topics(const std::vector<Bunch>& input_ends, bool stopped) {
  if (stopped) summarise("stopped on request");
  if (dropped_ > 0) summarise(fmt::format("dropped {}, because the pipeline was behind", counted(dropped_, "bunch")));
  Bunch end;
  end.header.set_end(true);
  for (const Bunch& input : input_ends) {
    stopped = stopped || input.header.stopped();
    end.header.set_sequence(input.header.sequence());
    std::ranges::copy(input.leases, std::back_inserter(end.leases));
  }
  end.header.set_stopped(stopped);
  for (const auto& [name, topic] : topics_) {
    address(end, topic);
    end.header.set_gap(topic.after_drop);
    links_.send(end);
  }
}

}  // namespace wakeline
