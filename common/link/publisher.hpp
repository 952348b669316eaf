#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "common/link/endpoint.hpp"
#include "common/link/keys.hpp"
#include "common/link/wire.hpp"

namespace wakeline {

/// A subscription to "~TOKEN/" asks for the recent past, which comes with that text before each topic.
inline constexpr char replay_mark = '~';

/// The sending side of a feed. It never waits for a subscriber: one that falls behind misses whole bunches.
class Publisher {
 public:
  struct Settings {
    std::string endpoint;
    std::filesystem::path run_folder;
    std::size_t replay_bunches;
    std::size_t buffer_bytes;  ///< Bounds the past, and what waits for each subscriber.
    Admission admission;
  };

  explicit Publisher(Settings settings);

  /// Takes in subscriptions, waiting up to `patience` for the first, and returns how many there are.
  int serve(std::chrono::milliseconds patience = {});

  void publish(const Bunch& bunch);

  std::int64_t bad_messages() const { return bad_.count(); }

 private:
  Settings settings_;
  zmq::context_t context_;
  zmq::socket_t socket_;
  Gate gate_;
  Binding binding_;
  std::deque<Bunch> past_;
  std::size_t past_bytes_ = 0;
  std::size_t largest_bytes_ = 0;
  int subscriptions_ = 0;
  wire::BadMessageLog bad_;
};

}  // namespace wakeline
