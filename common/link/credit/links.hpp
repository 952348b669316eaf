#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/link/bunch.hpp"
#include "common/link/credit/wiring.hpp"
#include "wakeline/v1/link.pb.h"

namespace wakeline {

/// Thrown from a wait when a process is asked to stop before any of its peers has appeared.
struct NeverStarted {};

/// All the links of one process. A thread of its own serves them, so that no computation holds up a heartbeat.
/// Every wait ends with an exception if that thread finds that the stream cannot go on.
class Links {
 public:
  /// When `stop_descriptor` becomes readable, the process drains.
  Links(Wiring wiring, int stop_descriptor);
  ~Links();
  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;

  /// Tells the peers that the device is ready.
  void set_running();

  /// The next bunch of any input that is wanted, or its end.
  std::optional<Bunch> receive(std::chrono::microseconds timeout,
                               const std::function<bool(const std::string&)>& wanted);

  /// Waits while the topic's receivers are behind.
  void send(Bunch bunch);

  /// Sends without waiting, however much is queued. A later `send` waits for it all.
  void queue(Bunch bunch);

  /// Sends without waiting. Returns false, and drops the bunch, if a buffer's worth is already queued.
  bool try_send(Bunch bunch);

  /// Whether the receivers have this bunch from before a restart.
  bool acknowledged(const std::string& topic, std::uint64_t sequence) const;

  /// Returns nothing if the topic has no receiver.
  std::optional<ReceiverPositions> receiver_positions(const std::string& topic) const;

  /// Waits until every receiver has said that it runs, or the process drains.
  void await_receivers();

  /// Passes over the bunches below this number on every input.
  void skip_inputs_to(std::uint64_t sequence);

  /// Waits until every end is acknowledged, in both directions.
  void close();

  /// Returns early when the process starts to drain.
  void sleep_until(std::chrono::steady_clock::time_point time);

  /// Draining asks the senders to drain too, until a source ends the stream.
  void drain();
  bool draining() const;

  void reject(const std::string& from, const std::string& cause);

  struct Figures {
    v1::State state;
    std::size_t queued_bunches;
    std::size_t queued_bytes;
    std::size_t shared_bytes;
    std::int64_t bad_messages;
    /// This is the time since the device last waited for its links, or looked at them.
    std::chrono::duration<double> busy;
  };

  /// Any thread may call `figures` and `drain`.
  Figures figures() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wakeline
