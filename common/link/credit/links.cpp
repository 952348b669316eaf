#include "common/link/credit/links.hpp"

#include <spdlog/spdlog.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <random>
#include <thread>

#include "common/base/descriptor.hpp"
#include "common/link/credit/inlet.hpp"
#include "common/link/credit/outlet.hpp"

namespace wakeline {

struct Links::State {
  Wiring wiring;
  zmq::context_t context;
  std::shared_ptr<Descriptor> wake_event = std::make_shared<Descriptor>(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  wire::BadMessageLog bad;
  std::deque<Inlet> inlets;
  std::optional<Outlet> outlet;

  std::mutex mutex;
  std::condition_variable changed;
  v1::State phase = v1::STARTING;
  std::chrono::steady_clock::time_point draining_since;
  std::exception_ptr failure;
  std::optional<Clock::time_point> busy_since = Clock::now();
  std::size_t turn = 0;
  std::jthread thread;

  void wake() const { ::eventfd_write(wake_event->get(), 1); }

  void drain() {
    if (phase >= v1::DRAINING) return;
    spdlog::info("draining");
    phase = v1::DRAINING;
    draining_since = std::chrono::steady_clock::now();
    wake();
  }

  void check_drainable() const {
    std::vector<const Peer*> peers = outlet ? outlet->awaited() : std::vector<const Peer*>{};
    for (const Inlet& inlet : inlets) std::ranges::copy(inlet.awaited(), std::back_inserter(peers));
    const auto silent = std::ranges::find_if(peers, &Peer::silent);
    if (silent == peers.end()) return;
    if (std::ranges::none_of(peers, &Peer::ever_heard)) throw NeverStarted{};
    // A peer that has just come back gets the time to say so.
    if (std::chrono::steady_clock::now() - draining_since < 4 * heartbeat) return;
    throw Failure("cannot drain, because {} does not answer", (*silent)->name());
  }

  void serve(int stop_descriptor) {
    std::vector<zmq::pollitem_t> items{{nullptr, stop_descriptor, ZMQ_POLLIN, 0},
                                       {nullptr, wake_event->get(), ZMQ_POLLIN, 0}};
    if (outlet) items.push_back({outlet->socket().handle(), 0, ZMQ_POLLIN, 0});
    for (Inlet& inlet : inlets) inlet.add_poll_items(items);
    for (;; zmq_poll(items.data(), static_cast<int>(items.size()), heartbeat.count() / 4)) {
      eventfd_t wake_ups = 0;
      ::eventfd_read(wake_event->get(), &wake_ups);
      const std::scoped_lock lock(mutex);
      if (phase == v1::STOPPED) return;
      if (outlet) outlet->serve(phase);
      if (items[0].revents != 0 || (outlet && outlet->drain_requested()) ||
          std::ranges::any_of(inlets, &Inlet::drain_requested)) {
        items[0] = items[1];
        drain();
      }
      for (Inlet& inlet : inlets) inlet.serve(phase);
      if (phase == v1::DRAINING && !wiring.supervised) check_drainable();
      changed.notify_all();
    }
  }

  /// Returns with the lock held, once `ready` holds or the time has come.
  template <class Condition>
  std::unique_lock<std::mutex> wait(Condition ready, Clock::time_point until = Clock::time_point::max()) {
    std::unique_lock lock(mutex);
    busy_since.reset();
    changed.wait_until(lock, until, [&] { return failure || ready(); });
    busy_since = Clock::now();
    if (failure) std::rethrow_exception(failure);
    return lock;
  }

  void push(Bunch bunch) {
    if (bunch.bytes() + bunch.topic.size() > wiring.max_bunch_bytes) {
      throw InputError("a bunch of {} would be oversized: {} MiB, and `max_bunch_mib` is {}", bunch.topic,
                       (bunch.bytes() >> 20) + 1, wiring.max_bunch_bytes >> 20);
    }
    if (outlet) outlet->push(std::make_shared<const Bunch>(std::move(bunch)));
    wake();
  }
};

/// `send` waits once so many bunches lack credit, so a device can make its next bunch while one is waiting.
constexpr std::size_t max_unsent_bunches = 2;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

Links::Links(Wiring wiring, int stop_descriptor) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.wiring = std::move(wiring);
  std::random_device entropy;
  const std::uint64_t incarnation = std::uniform_int_distribution<std::uint64_t>(1)(entropy);
  if (!state.wiring.receivers.empty() && !state.wiring.finished)
    state.outlet.emplace(state.context, state.wiring, incarnation, state.bad);
  for (const InputWiring& input : state.wiring.inputs) {
    state.inlets.emplace_back(state.context, state.wiring, input, incarnation, state.bad,
                              [wake_event = state.wake_event] { ::eventfd_write(wake_event->get(), 1); });
  }
  state.thread = std::jthread([&state, stop_descriptor] {
    try {
      state.serve(stop_descriptor);
    } catch (...) {
      const std::scoped_lock lock(state.mutex);
      state.failure = std::current_exception();
      state.changed.notify_all();
    }
  });
}

Links::~Links() {
  const std::scoped_lock lock(state_->mutex);
  state_->phase = v1::STOPPED;
  state_->wake();
}

void Links::set_running() {
  const std::scoped_lock lock(state_->mutex);
  state_->phase = std::max(state_->phase, v1::RUNNING);
}

std::optional<Bunch> Links::receive(std::chrono::microseconds timeout,
                                    const std::function<bool(const std::string&)>& wanted) {
  std::optional<Bunch> bunch;
  const auto take = [&] {
    auto& inlets = state_->inlets;
    for (std::size_t i = 0; i < inlets.size() && !bunch; ++i) {
      const std::size_t input = state_->turn++ % inlets.size();
      if (wanted(state_->wiring.inputs[input].topic)) bunch = inlets[input].window().take();
    }
    return bunch.has_value();
  };
  const auto lock = state_->wait(take, Clock::now() + timeout);
  if (bunch) state_->wake();
  return bunch;
}

void Links::send(Bunch bunch) {
  const auto lock = state_->wait(
      [&] { return !state_->outlet || state_->outlet->backlog_below(bunch.topic, max_unsent_bunches, unlimited); });
  state_->push(std::move(bunch));
}

void Links::queue(Bunch bunch) {
  const auto lock = state_->wait([] { return true; });
  state_->push(std::move(bunch));
}

bool Links::try_send(Bunch bunch) {
  const auto lock = state_->wait([] { return true; });
  if (state_->outlet && !state_->outlet->backlog_below(bunch.topic, unlimited, state_->wiring.buffer_bytes))
    return false;
  state_->push(std::move(bunch));
  return true;
}

bool Links::acknowledged(const std::string& topic, std::uint64_t sequence) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->outlet && state_->outlet->acknowledged(topic, sequence);
}

std::optional<ReceiverPositions> Links::receiver_positions(const std::string& topic) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->outlet ? state_->outlet->positions(topic) : std::nullopt;
}

void Links::await_receivers() {
  state_->wait([&] { return state_->phase == v1::DRAINING || state_->outlet->receivers_run(); });
}

void Links::skip_inputs_to(std::uint64_t sequence) {
  const std::scoped_lock lock(state_->mutex);
  for (Inlet& inlet : state_->inlets) inlet.window().skip_to(sequence);
}

void Links::close() {
  state_->wait([&] {
    return (!state_->outlet || state_->outlet->finished()) && std::ranges::all_of(state_->inlets, &Inlet::finished);
  });
}

void Links::sleep_until(Clock::time_point time) {
  state_->wait([&] { return state_->phase == v1::DRAINING; }, time);
}

void Links::drain() {
  const std::scoped_lock lock(state_->mutex);
  state_->drain();
}

bool Links::draining() const {
  const auto lock = state_->wait([] { return true; });
  return state_->phase == v1::DRAINING;
}

void Links::reject(const std::string& from, const std::string& cause) {
  const std::scoped_lock lock(state_->mutex);
  state_->bad.add(from, cause);
}

Links::Figures Links::figures() const {
  const std::scoped_lock lock(state_->mutex);
  const auto now = Clock::now();
  Figures figures{state_->phase,
                  0,
                  0,
                  state_->outlet ? state_->outlet->shared_bytes() : 0,
                  state_->bad.count(),
                  now - state_->busy_since.value_or(now)};
  for (Inlet& inlet : state_->inlets) {
    figures.queued_bunches += inlet.window().queued_bunches();
    figures.queued_bytes += inlet.window().queued_bytes();
  }
  return figures;
}

}  // namespace wakeline
