#include "common/process/loop/process_context.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"

namespace wakeline {

ProcessContext::ProcessContext(const Process& process, Links& links, Monitor& monitor, const Reporter& reporter,
                               const Progress& progress, PoisonGuard* poison_guard, bool resumed)
    : process_(process),
      links_(links),
      monitor_(monitor),
      reporter_(reporter),
      totals_(progress.totals()),
      poison_guard_(poison_guard),
      resumed_(resumed),
      // A stream that cannot be repeated is another each time, and no checkpoint may take it for the last.
      identity_(process.identity ^ (process.recovery == Recovery::none ? now_ns() : 0)) {
  for (std::size_t i = 0; i < process.topics.size(); ++i) {
    const std::string name = process.topic_name(i);
    topics_[process.topics[i]] = {name, std::ranges::count(process.wiring.receivers, name, &ReceiverWiring::topic) > 0,
                                  &progress.outputs()[i]};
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
  const auto [backend, choice] = process_.runtime.choose_backend(process_.gpu);
  spdlog::info("{}", choice);
  monitor_.update([&](v1::DeviceStatus& status) { status.set_backend(backend == Backend::cuda ? "cuda" : "cpu"); });
  if (process_.wiring.partition.worker == 0) summarise(choice);
  return backend_.emplace(backend);
}

void ProcessContext::show_progress(const std::string& line) {
  monitor_.update([&](v1::DeviceStatus& status) { status.set_progress(line); });
}

void ProcessContext::show_trouble(const std::string& line) {
  monitor_.update([&](v1::DeviceStatus& status) { status.set_trouble(printable(line)); });
}

void ProcessContext::show_feed(std::optional<int> subscribers, std::int64_t missed_bunches) {
  monitor_.update([&](v1::DeviceStatus& status) {
    if (subscribers) status.set_subscribers(*subscribers);
    status.set_missed_bunches(static_cast<double>(missed_bunches));
  });
}

void ProcessContext::stop_run(const std::string& reason) {
  if (!stop_reason_.empty()) return;
  stop_reason_ = reason;
  reporter_.stop_run(reason);
  links_.drain();
}

void ProcessContext::begin_call(const Call& call, bool repeated, const std::optional<Bunch>& message) {
  call_ = call;
  repeating_ = repeated;
  if (message && !message->header.end()) input_sent_ns_ = message->header.sent_ns();
}

void ProcessContext::still_working() {
  // Asking the links resets the time for which the device counts as busy. A sink has no outputs that a repeated call
  // must match, so it may learn of a stop here.
  if (links_.draining() && process_.topics.empty()) call_.draining = true;
}

Positions ProcessContext::positions() const {
  Positions positions;
  for (const auto& [name, topic] : topics_) positions[topic.name] = topic.next;
  return positions;
}

void ProcessContext::resume_at(const Positions& positions) {
  for (auto& [name, topic] : topics_) topic.next = positions.at(topic.name);
}

void ProcessContext::keep(Archive& archive) {
  archive(emits_, skipped_emits_, input_sent_ns_, stop_reason_);
  for (auto& [name, topic] : topics_) archive(topic.after_drop);
}

void ProcessContext::continue_after_gap() {
  if (resumed_) skipped_emits_ = totals_.emits;
  if (totals_.ended) skipped_emits_ = std::numeric_limits<std::uint64_t>::max();
  for (auto& [name, topic] : topics_) {
    topic.next = topic.progress->next;
    topic.after_drop = true;
  }
}

void ProcessContext::send_lost_bunches() {
  for (const auto& [name, topic] : topics_) {
    for (std::uint64_t sequence = topic.progress->acknowledged; topic.wanted && sequence < topic.next; ++sequence) {
      Bunch lost;
      address(lost, topic);
      lost.header.set_sequence(sequence);
      lost.header.set_gap(true);
      lost.header.set_lost(true);
      if (!links_.try_send(lost)) links_.send(lost);
    }
  }
}

void ProcessContext::address(Bunch& bunch, const Topic& topic) const {
  bunch.topic = topic.name;
  bunch.header.set_stream_id(stable_hash(topic.name) ^ identity_);
  if (!process_.stateless()) bunch.header.set_sequence(topic.next);
}

void ProcessContext::wait_for(std::int64_t step_ns, std::optional<Clock::time_point>& due) {
  if (process_.runtime.pace == 0 || repeating_) return;
  const double wait_ns = std::min(static_cast<double>(step_ns) / process_.runtime.pace, 1e17);
  due = due.value_or(Clock::now()) + std::chrono::nanoseconds(static_cast<std::int64_t>(wait_ns));
  links_.sleep_until(*due);
}

void ProcessContext::keep_pace(std::int64_t step_ns) {
  paces_itself_ = true;
  wait_for(step_ns, own_due_);
}

void ProcessContext::emit_batch(std::string_view topic, std::vector<Bunch> bunches) {
  for (std::size_t i = 0; i < bunches.size(); ++i) send(topic, std::move(bunches[i]), i == 0);
}

void ProcessContext::send(std::string_view topic_name, Bunch bunch, bool waits) {
  if (poison_guard_ != nullptr) poison_guard_->note_output(bunch.header.has_body());
  if (++emits_ <= skipped_emits_) return;
  Topic& topic = topics_.at(std::string(topic_name));
  address(bunch, topic);
  if (!paces_itself_) wait_for(bunch.header.duration_ns(), topic.due);
  const bool is_source = process_.is_source();
  if (!process_.stateless()) bunch.header.set_sent_ns(is_source ? now_ns() : input_sent_ns_);
  if (process_.recovery == Recovery::resumable) bunch.leases.clear();
  if (topic.after_drop) bunch.header.set_gap(true);
  if (topic.wanted) monitor_.count_output(bunch);
  if (!is_source) monitor_.record_latency(bunch);
  const std::int64_t start_ns = bunch.header.start_ns();
  // The number counts as used before the bunch leaves, since a crash may come at any moment after that.
  totals_.emits = std::max(totals_.emits, emits_);
  totals_.emitted_ns += bunch.header.duration_ns();
  const std::uint64_t used = topic.progress->next;
  topic.progress->next = std::max(used, topic.next + 1);
  if (process_.from_live_stream && topic.wanted)
    topic.progress->acknowledged = links_.receiver_positions(topic.name)->acknowledged;
  if (!live_) {
    waits ? links_.send(std::move(bunch)) : links_.queue(std::move(bunch));
  } else if (!links_.try_send(std::move(bunch))) {
    if (!topic.after_drop)
      spdlog::warn("the pipeline is behind and the buffer is full: dropping from {}", format_time(start_ns));
    topic.after_drop = true;
    topic.progress->next = used;
    monitor_.update([&](v1::DeviceStatus& status) { status.set_dropped_bunches(static_cast<double>(++dropped_)); });
    return;
  }
  topic.after_drop = false;
  ++topic.next;
}

void ProcessContext::emit_gaps(const Bunch& input) {
  Bunch gap = input.successor();
  gap.header.set_gap(true);
  gap.header.set_lost(input.header.lost());
  for (const auto& [name, topic] : topics_) emit(name, gap);
}

void ProcessContext::summarise_losses(bool stopped) {
  if (stopped) summarise("stopped on request");
  if (dropped_ > 0) summarise(fmt::format("dropped {}, because the pipeline was behind", counted(dropped_, "bunch")));
  if (const std::int64_t bad = links_.figures().bad_messages; bad > 0)
    summarise("dropped " + counted(bad, "bad message"));
}

void ProcessContext::end_topics(const std::vector<Bunch>& input_ends, bool stopped, std::vector<Lease> leases) {
  Bunch end{.leases = std::move(leases)};
  end.header.set_end(true);
  for (const Bunch& input : input_ends) {
    stopped = stopped || input.header.stopped();
    end.header.set_sequence(input.header.sequence());
    std::ranges::copy(input.leases, std::back_inserter(end.leases));
  }
  end.header.set_stopped(stopped);
  totals_.stopped = stopped;
  totals_.ended = true;
  for (const auto& [name, topic] : topics_) {
    address(end, topic);
    end.header.set_gap(topic.after_drop);
    links_.send(end);
  }
}

}  // namespace wakeline
