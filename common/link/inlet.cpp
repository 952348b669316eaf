#include "common/link/inlet.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace wakeline {

constexpr int messages_per_turn = 64;

Inlet::Inlet(zmq::context_t& context, const Wiring& wiring, const InputWiring& input, std::uint64_t incarnation,
             wire::BadMessageLog& bad, std::function<void()> on_release)
    : wiring_(wiring),
      window_(wiring.share, static_cast<int>(input.senders.size()), wiring.buffer_bytes, std::move(on_release)),
      bad_(bad) {
  request_.set_version(link_version);
  request_.set_receiver(wiring.name);
  request_.set_topic(input.topic);
  request_.set_incarnation(incarnation);
  for (const auto& [name, endpoint] : input.senders) {
    Sender& sender = senders_.emplace_back(
        Sender{Peer(name), endpoint, wire::open_socket(context, zmq::socket_type::dealer, wiring.most_bunch_bytes),
               wire::open_socket(context, zmq::socket_type::pair, 0)});
    const std::string events = fmt::format("inproc://{}/{}", input.topic, name);
    zmq_socket_monitor(sender.socket.handle(), events.c_str(), ZMQ_EVENT_DISCONNECTED);
    sender.disconnections.connect(events);
    sender.socket.set(zmq::sockopt::sndhwm, 16);
    sender.socket.set(zmq::sockopt::rcvhwm, 4 * static_cast<int>(ReceiveWindow::most_queued));
    sender.socket.connect(endpoint);
  }
}

void Inlet::add_poll_items(std::vector<zmq::pollitem_t>& items) {
  for (Sender& sender : senders_) {
    items.push_back({sender.socket.handle(), 0, ZMQ_POLLIN, 0});
    items.push_back({sender.disconnections.handle(), 0, ZMQ_POLLIN, 0});
  }
}

void Inlet::handle(Sender& sender, const v1::Offer& offer) {
  if (offer.version() == 0) throw BadMessage("it is malformed: its offer has no version");
  if (!offer.refusal().empty()) {
    throw InputError("{} refuses {}: {}; start both from one topology", sender.peer.name(), wiring_.name,
                     offer.refusal());
  }
  if (sender.incarnation != 0 && sender.incarnation != offer.incarnation() && !offer.repeatable()) {
    throw Failure("{} was restarted, and cannot repeat its stream; start the whole topology again", sender.peer.name());
  }
  sender.incarnation = offer.incarnation();
  if (window_.skip_to(offer.acknowledged()) && !wiring_.can_join) {
    throw Failure(
        "cannot take up {} at bunch {}, because this type of device needs its stream from the start; "
        "start the whole topology again",
        request_.topic(), offer.acknowledged());
  }
  sender.done = offer.end_acknowledged();
}

void Inlet::read(Sender& sender, int index) {
  const bool disconnected = wire::try_receive(sender.disconnections).has_value();
  for (int i = 0; i < messages_per_turn; ++i) {
    auto message = wire::try_receive(sender.socket);
    if (!message) break;
    sender.peer.heard();
    try {
      if (message->size() == 2 && message->front().empty()) {
        v1::Offer offer;
        wire::parse(message->back(), offer, "offer");
        handle(sender, offer);
        continue;
      }
      Bunch bunch = wire::decode(std::move(*message), wiring_.most_bunch_bytes);
      if (bunch.topic != request_.topic()) throw BadMessage("its topic is '{}'", excerpt(bunch.topic));
      window_.accept(index, std::move(bunch));
    } catch (const BadMessage& error) {
      bad_.add(sender.peer.name(), error.what());
      sender.damaged = true;
    }
  }
  if (!disconnected || sender.done) return;
  sender.done = request_.end_acknowledged();
  if (sender.done) return;
  // ZeroMQ does not connect again by itself after it has hung up on an oversized frame.
  spdlog::info("lost the connection to {}, which stopped or sent a frame far above the limit of {} MiB",
               sender.peer.name(), wiring_.most_bunch_bytes >> 20);
  zmq_disconnect(sender.socket.handle(), sender.endpoint.c_str());
  sender.socket.connect(sender.endpoint);
}

void Inlet::ask(Sender& sender, int index) {
  const auto now = Clock::now();
  if ((sender.damaged || window_.has_hole(index)) && now - sender.attempted > 4 * heartbeat) {
    ++sender.attempt;
    sender.attempted = now;
    sender.damaged = false;
  }
  request_.set_attempt(sender.attempt);
  std::string request = request_.SerializeAsString();
  if (request == sender.last_request && now - sender.asked < heartbeat) return;
  if (!sender.socket.send(zmq::buffer(request), zmq::send_flags::dontwait)) return;
  sender.last_request = std::move(request);
  sender.asked = now;
}

void Inlet::serve(v1::State state) {
  for (int i = 0; i < std::ssize(senders_); ++i) read(senders_[i], i);
  window_.describe(request_);
  request_.set_state(state);
  for (int i = 0; i < std::ssize(senders_); ++i) {
    if (senders_[i].done) continue;
    senders_[i].peer.watch();
    ask(senders_[i], i);
  }
}

bool Inlet::finished() const {
  return request_.end_acknowledged() &&
         std::ranges::all_of(senders_, [](const Sender& sender) { return sender.done || sender.peer.silent(); });
}

std::vector<const Peer*> Inlet::awaited() const {
  std::vector<const Peer*> peers;
  for (const Sender& sender : senders_) {
    if (!window_.end_taken()) peers.push_back(&sender.peer);
  }
  return peers;
}

}  // namespace wakeline
