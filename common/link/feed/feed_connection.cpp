#include "common/link/feed/feed_connection.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>

#include "common/link/endpoint.hpp"
#include "common/link/keepalive.hpp"

namespace wakeline {
namespace {

constexpr std::size_t max_subscription_bytes = 256;
constexpr std::size_t max_subscriptions = 4096;
constexpr int subscriptions_per_turn = 256;
constexpr int peer_check_interval_ms = 1000;

zmq::socket_t open_feed(const FeedConnection::Feed& feed, const std::string& address) {
  auto socket = wire::open_socket(feed.context, zmq::socket_type::xpub, 0);
  // ZeroMQ stores a subscription as a tree with a level for each byte, so a long one must not get in at all.
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
  socket.set(zmq::sockopt::xpub_verboser, true);
  // FeedQueues bounds what is handed over. A mark must never be set later: up to 4.3.5, ZeroMQ then sends a command
  // to the pipes of peers that have just left, which it has freed.
  socket.set(zmq::sockopt::sndhwm, 0);
  socket.set(zmq::sockopt::linger, peer_check_interval_ms);
  feed.zap_handler.guard(socket, address);
  return socket;
}

/// Makes the only connection that `socket` will have.
Descriptor connect_privately(zmq::socket_t& socket, const std::filesystem::path& run_folder) {
  // A socket's path is short, and the folder's may be long.
  const Descriptor folder(::open(run_folder.c_str(), O_PATH | O_CLOEXEC));
  if (!folder) throw Failure("{}: {}", run_folder.string(), system_cause());
  static std::atomic<std::uint64_t> count = 0;
  const std::string path = fmt::format("/proc/self/fd/{}/@feed-{}-{}", folder.get(), ::getpid(), count++);
  socket.bind("ipc://" + path);
  Descriptor connection = connect_to_path(path);
  const std::string cause = system_cause();
  ::unlink(path.c_str());
  if (!connection) throw Failure("{}", cause);
  return connection;
}

}  // namespace

FeedConnection::FeedConnection(const Feed& feed, Descriptor peer, const std::string& address)
    : feed_(feed),
      wake_event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      peer_(std::move(peer)),
      socket_(open_feed(feed, address)),
      inner_(connect_privately(socket_, feed.run_folder)),
      id_(feed.queues.join([wake_event = wake_event_.get()] { ::eventfd_write(wake_event, 1); })) {
  thread_ = std::jthread([this, address] {
    try {
      serve();
    } catch (const std::exception& error) {
      spdlog::warn("dropped the subscriber at {}: {}", address, error.what());
    }
    feed_.queues.leave(id_);
    if (socket_) socket_.set(zmq::sockopt::linger, 0);
    socket_.close();
    inner_ = Descriptor();
    peer_ = Descriptor();
    over_ = true;
  });
}

void FeedConnection::finish() {
  finishing_ = true;
  ::eventfd_write(wake_event_.get(), 1);
}

void FeedConnection::serve() {
  Relay inward(peer_.get(), inner_.get(), 1 << 10);
  Relay outward(inner_.get(), peer_.get(), 256 << 10);
  while (true) {
    eventfd_t wake_ups = 0;
    ::eventfd_read(wake_event_.get(), &wake_ups);
    if (feed_.queues.is_expelled(id_)) {
      if (feed_.queues.is_flushed(id_)) return;
      throw Failure("it has stopped reading");
    }
    if (has_vanished(peer_)) throw Failure("its host does not answer");
    if (socket_) {
      if (!inward.move()) return;
      read_subscriptions();
      send_waiting();
    }
    const bool is_flushed = finishing_ && feed_.queues.is_flushed(id_);
    if (!outward.move()) return;
    // ZeroMQ's linger leaves out the last bytes if there is no space for them, so it closes into an empty relay.
    if (is_flushed && outward.is_dry()) socket_.close();

    std::array items{outward.awaited(), zmq::pollitem_t{nullptr, wake_event_.get(), ZMQ_POLLIN, 0}, inward.awaited(),
                     zmq::pollitem_t{socket_.handle(), 0, ZMQ_POLLIN, 0}};
    const bool closes_next = is_flushed && socket_ && outward.is_empty();
    zmq_poll(items.data(), socket_ ? 4 : 2, closes_next ? 0 : peer_check_interval_ms);
  }
}

void FeedConnection::read_subscriptions() {
  for (int i = 0; i < subscriptions_per_turn; ++i) {
    const auto message = wire::try_receive(socket_);
    if (!message) return;
    const std::string_view text = message->front().to_string_view();
    if (text.empty() || static_cast<unsigned char>(text[0]) > 1) {
      feed_.reject("it is not a subscription to a topic");
      continue;
    }
    const std::string prefix(text.substr(1));
    if (text[0] == 0) {
      subscriptions_.erase(prefix);
      feed_.queues.unsubscribe(id_, prefix);
      continue;
    }
    subscriptions_.insert(prefix);
    if (subscriptions_.size() > max_subscriptions) throw Failure("it has over {} subscriptions", max_subscriptions);
    if (text.size() > max_subscription_bytes) {
      feed_.reject("it is longer than any topic");
    } else {
      prefix.starts_with(replay_mark) ? feed_.queues.replay(id_, prefix) : feed_.queues.subscribe(id_, prefix);
    }
  }
}

void FeedConnection::send_waiting() {
  while (const auto delivery = feed_.queues.take(id_)) {
    const std::shared_ptr<void> receipt(
        nullptr, [&queues = feed_.queues, id = id_, delivery](void*) { queues.sent(id, *delivery); });
    std::vector<Frame> frames = delivery->packet->frames;
    for (Frame& frame : frames) frame.owner = receipt;
    wire::send(socket_, delivery->replay_prefix + delivery->packet->topic, frames);
  }
}

}  // namespace wakeline
