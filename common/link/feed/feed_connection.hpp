#pragma once

#include <atomic>
#include <filesystem>
#include <thread>

#include "common/base/descriptor.hpp"
#include "common/link/feed/feed_queues.hpp"
#include "common/link/feed/relay.hpp"
#include "common/link/keys.hpp"
#include "common/link/wire.hpp"

namespace wakeline {

/// Serves one subscriber, on a thread of its own. ZeroMQ tells neither which of a socket's peers is slow nor how
/// many bytes wait for it. So each subscriber's connection is relayed to an XPUB socket that has no other peer.
class FeedConnection {
 public:
  /// What the connections of a feed share.
  struct Feed {
    FeedQueues& queues;
    zmq::context_t& context;
    const ZapHandler& zap_handler;
    /// A folder that only this user can enter.
    std::filesystem::path run_folder;
    std::function<void(std::string_view cause)> reject;
  };

  FeedConnection(const Feed& feed, Descriptor peer, const std::string& address);

  /// Hangs up once all that waits has been sent.
  void finish();
  bool is_over() const { return over_; }

 private:
  void serve();
  void read_subscriptions();
  void send_waiting();

  const Feed& feed_;
  Descriptor wake_event_;
  Descriptor peer_;
  zmq::socket_t socket_;
  Descriptor inner_;
  FeedQueues::Id id_;
  std::set<std::string> subscriptions_;
  std::atomic<bool> finishing_ = false;
  std::atomic<bool> over_ = false;
  std::jthread thread_;
};

}  // namespace wakeline
