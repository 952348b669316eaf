#include "common/device/device_loop.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/record/recorded.hpp"
#include "common/text/words.hpp"

namespace wakeline {

using namespace std::chrono_literals;

DeviceLoop::DeviceLoop(const Process& process, Links& links, Monitor& monitor, const Reporter& reporter,
                       std::optional<Checkpoints>& checkpoints, std::optional<Strikes>& strikes)
    : process_(process),
      links_(links),
      monitor_(monitor),
      reporter_(reporter),
      checkpoints_(checkpoints ? &*checkpoints : nullptr),
      strikes_(strikes ? &*strikes : nullptr),
      context_(process, links, monitor, reporter, strikes_, checkpoints && checkpoints->resumed()),
      device_(process.make(process.table, context_)) {}

bool DeviceLoop::run() {
  if (checkpoints_ != nullptr) checkpoints_->begin(*device_, context_);
  links_.set_running();
  monitor_.report();
  spdlog::info("{}",
               context_.resumed() ? "taking up from its checkpoint in " + context_.run_folder().string() : "running");
  if (checkpoints_ != nullptr) recall();

  while (true) {
    std::optional<Bunch> message;
    const Call call = next_call(message);
    if (call.kind == Call::finish) break;
    if (call.kind == Call::produce) exhausted_ = !device_->produce();
    if (call.kind == Call::idle) device_->idle();
    if (message) deliver(call.kind, std::move(*message));
    if (checkpoints_ != nullptr && !exhausted_) checkpoints_->maintain(*device_, context_, links_);
  }
  device_->finish(ends_);
  const bool stopped = process_.wiring.inputs.empty() && !exhausted_;
  context_.summarise_losses(stopped);
  // A feed is flushed and a GPU is freed before anyone hears that the work is done.
  device_.reset();
  monitor_.report();
  reporter_.finished();
  context_.end_topics(std::exchange(ends_, {}), stopped,
                      checkpoints_ != nullptr ? checkpoints_->release() : std::vector<Lease>{});
  return has_set_aside_;
}

Bunch DeviceLoop::receive_from(std::size_t input) {
  while (true) {
    auto message =
        links_.receive(1s, [&](const std::string& topic) { return topic == process_.wiring.inputs[input].topic; });
    if (message) return std::move(*message);
  }
}

void DeviceLoop::recall() {
  const std::vector<Checkpoints::Input> places = checkpoints_->inputs();
  for (std::size_t input = 0; input < places.size(); ++input) {
    for (std::uint64_t sequence = places[input].first_held; sequence < places[input].next; ++sequence) {
      Bunch bunch = receive_from(input);
      checkpoints_->take_over(input, bunch);
      try {
        device_->recall(bunch);
      } catch (const BadMessage& error) {
        spdlog::debug("bunch {} is as bad as it was: {}", sequence, error.what());
      }
    }
    if (places[input].ended) ends_.push_back(receive_from(input));
  }
}

Call DeviceLoop::next_call(std::optional<Bunch>& message) {
  if (const auto again = checkpoints_ != nullptr ? checkpoints_->journal().next_again() : std::nullopt) {
    if (again->kind >= 0) message = receive_from(again->kind);
    context_.begin_call(*again, true, message);
    return *again;
  }
  const std::vector<InputWiring>& inputs = process_.wiring.inputs;
  Call call{Call::finish, links_.draining(), 1};
  if (inputs.empty() && !exhausted_ && !call.draining) call.kind = Call::produce;
  if (ends_.size() < inputs.size()) {
    message =
        links_.receive(device_->busy() ? 200us : 50ms, [&](const std::string& topic) { return device_->wants(topic); });
    call.kind = Call::idle;
    if (message)
      call.kind =
          static_cast<std::int16_t>(std::ranges::find(inputs, message->topic, &InputWiring::topic) - inputs.begin());
  }
  if (message && message->header.stopped()) links_.drain();
  call.draining = call.kind != Call::produce && links_.draining();
  call.clock_ns = std::chrono::steady_clock::now().time_since_epoch() / 1ns;
  // What a sink has done since its checkpoint is undone, so nothing has to be the same again.
  if (checkpoints_ != nullptr && !process_.topics.empty()) checkpoints_->journal().add(call);
  context_.begin_call(call, false, message);
  return call;
}

void DeviceLoop::deliver(std::size_t input, Bunch message) {
  if (checkpoints_ != nullptr) checkpoints_->take_over(input, message);
  if (message.header.end()) {
    device_->input_ended(message.topic);
    return ends_.push_back(std::move(message));
  }
  monitor_.count_input(message);
  try {
    work_on(message);
  } catch (const BadMessage& error) {
    links_.reject(message.topic, fmt::format("bunch {}: {}", message.header.sequence(), error.what()));
    if (process_.stateless()) context_.emit_gaps(message);
  }
  if (process_.topics.empty()) monitor_.time(message);
}

void DeviceLoop::work_on(const Bunch& input) {
  using enum Strikes::Verdict;
  const Strikes::Verdict verdict = strikes_ != nullptr ? strikes_->begin(input.header.sequence()) : go;
  if (verdict == go || verdict == go_alone) device_->process(input);
  if (verdict == go_alone) device_->finish({});
  if (verdict == Strikes::Verdict::set_aside) this->set_aside(input);
  if (verdict == Strikes::Verdict::set_aside || verdict == was_set_aside) context_.emit_gaps(input);
}

void DeviceLoop::set_aside(const Bunch& input) {
  const std::filesystem::path path = std::filesystem::absolute(process_.runtime.set_aside) /
                                     fmt::format("set-aside-{}-{}.mcap", process_.wiring.name, input.header.sequence());
  std::string place = "it is in " + path.lexically_normal().string();
  try {
    RecordingWriter file(path, false);
    file.add(input);
    file.close();
  } catch (const Failure& error) {
    place = error.what();
  }
  reporter_.set_aside(fmt::format("bunch {} of {} kills its worker, and is set aside; {}", input.header.sequence(),
                                  input.topic, place));
  strikes_->note_set_aside(input.header.sequence());
  has_set_aside_ = true;
  monitor_.update([](v1::DeviceStatus& status) { status.set_set_aside_bunches(status.set_aside_bunches() + 1); });
}

}  // namespace wakeline
