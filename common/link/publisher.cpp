#include "common/link/publisher.hpp"

#include <algorithm>

namespace wakeline {
namespace {

constexpr std::size_t most_subscription_bytes = 128;
constexpr int most_waiting = 20'000;

zmq::socket_t open_feed(zmq::context_t& context) {
  auto socket = wire::open_socket(context, zmq::socket_type::xpub, 0);
  // ZeroMQ stores a subscription as a tree with a level for each byte, so a long one must not get in at all.
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
  socket.set(zmq::sockopt::xpub_verboser, true);
  socket.set(zmq::sockopt::sndhwm, most_waiting);
  socket.set(zmq::sockopt::linger, 2000);
  return socket;
}

}  // namespace

Publisher::Publisher(Settings settings)
    : settings_(std::move(settings)),
      socket_(open_feed(context_)),
      gate_(context_, socket_, settings_.admission),
      binding_(socket_, settings_.endpoint, settings_.run_folder) {}

int Publisher::serve(std::chrono::milliseconds patience) {
  zmq::pollitem_t item{socket_.handle(), 0, ZMQ_POLLIN, 0};
  zmq_poll(&item, 1, patience.count());
  for (int i = 0; i < 256; ++i) {
    const auto message = wire::try_receive(socket_);
    if (!message) break;
    const std::string_view text = message->front().to_string_view();
    if (text.empty() || static_cast<unsigned char>(text[0]) > 1 || text.size() > most_subscription_bytes) {
      bad_.add("a subscriber", "it is not a subscription to a topic");
    } else if (text.size() == 1 || text[1] != replay_mark) {
      subscriptions_ = std::max(0, subscriptions_ + (text[0] == 1 ? 1 : -1));
    } else if (text[0] == 1) {
      for (const Bunch& bunch : past_) wire::send(socket_, std::string(text.substr(1)) + bunch.topic, bunch);
    }
  }
  return subscriptions_;
}

void Publisher::publish(const Bunch& bunch) {
  // ZeroMQ's mark counts messages, so the largest bunch turns the budget into one. It learns of room half a mark at a
  // time.
  const std::size_t bytes = bunch.bytes();
  if (bytes > largest_bytes_) {
    largest_bytes_ = bytes;
    socket_.set(zmq::sockopt::sndhwm,
                static_cast<int>(std::clamp<std::size_t>(settings_.buffer_bytes / bytes, 16, most_waiting)));
  }
  wire::send(socket_, bunch.topic, bunch);

  past_.push_back({bunch.topic, bunch.header, bunch.arrays});
  past_bytes_ += bytes;
  while (past_.size() > settings_.replay_bunches || past_bytes_ > settings_.buffer_bytes) {
    past_bytes_ -= past_.front().bytes();
    past_.pop_front();
  }
}

}  // namespace wakeline
