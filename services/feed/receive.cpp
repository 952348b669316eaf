#include "services/feed/receive.hpp"

#include <spdlog/spdlog.h>

#include "common/link/endpoint.hpp"
#include "common/link/keys.hpp"
#include "common/link/wire.hpp"
#include "common/text/words.hpp"
#include "wakeline/v1/link.pb.h"

namespace wakeline {
namespace {

constexpr std::size_t most_received_bytes = 256 << 20;

struct ReceiveSettings {
  std::string bind = "tcp://127.0.0.1:5557";
  bool follow = false;

  void declare(SettingList& list) {
    list.add(bind, {.key = "bind", .help = "The endpoint that the program sends to", .served = true});
    list.add(follow, {"follow", "When the program ends its stream, wait for another and flag the gap"});
  }

  void check() const { check_endpoint(bind); }
};

class Receive : public Device {
 public:
  Receive(const ReceiveSettings& settings, Context& context)
      : settings_(settings),
        context_(context),
        socket_(wire::open_socket(sockets_, zmq::socket_type::router, most_received_bytes)),
        gate_(sockets_, socket_, context.admission()) {
    socket_.set(zmq::sockopt::rcvhwm, 4);
    socket_.set(zmq::sockopt::linger, 1000);
    binding_.emplace(socket_, settings.bind, context.run_folder());
    spdlog::info("receiving at {}", settings.bind);
  }

  bool produce() override {
    zmq::pollitem_t item{socket_.handle(), 0, ZMQ_POLLIN, 0};
    zmq_poll(&item, 1, 100);
    auto message = wire::try_receive(socket_);
    auto bunch = message ? admit(std::move(*message)) : std::nullopt;
    if (!bunch) return true;
    if (bunch->header.end()) return settings_.follow;
    context_.emit("bunches", std::move(*bunch));
    context_.show_progress(counted(++received_, "bunch"));
    return true;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    context_.summarise(fmt::format("received {} at {}", counted(received_, "bunch"), settings_.bind));
  }

 private:
  /// Answers before the bunch is passed on, so that the next one travels meanwhile.
  std::optional<Bunch> admit(wire::Message message) {
    zmq::message_t route = std::move(message.front());
    message.erase(message.begin());
    v1::Receipt receipt;
    std::optional<Bunch> news;
    try {
      Bunch bunch = wire::unframe(std::move(message), most_received_bytes);
      receipt.set_stream_id(bunch.header.stream_id());
      receipt.set_sequence(bunch.header.sequence());
      check_consistent(bunch);
      if (is_news(bunch.header)) news = std::move(bunch);
    } catch (const BadMessage& error) {
      context_.reject(settings_.bind, error.what());
      receipt.set_refusal(printable(error.what()));
    }
    socket_.send(route, zmq::send_flags::sndmore);
    socket_.send(zmq::message_t(receipt.SerializeAsString()), zmq::send_flags::dontwait);
    return news;
  }

  /// A program sends a bunch again when its connection breaks.
  bool is_news(v1::Header& header) {
    const bool same_stream = header.stream_id() == stream_id_;
    if (same_stream && header.sequence() < next_) return false;
    if (!same_stream && header.sequence() > 0)
      throw BadMessage("another stream has begun since this one did, or the pipeline has been started again");
    if (same_stream ? header.sequence() > next_ : stream_id_.has_value()) header.set_gap(true);
    stream_id_ = header.stream_id();
    next_ = header.sequence() + 1;
    return true;
  }

  ReceiveSettings settings_;
  Context& context_;
  zmq::context_t sockets_;
  zmq::socket_t socket_;
  Gate gate_;
  std::optional<Binding> binding_;
  std::optional<std::uint64_t> stream_id_;
  std::uint64_t next_ = 0;
  std::int64_t received_ = 0;
};

}  // namespace

DeviceType receive_type() {
  return define<ReceiveSettings, Receive>(
      {.name = "receive",
       .help = "Takes bunches from one program at a time, and holds it back while the pipeline is behind.",
       .topics = {{"bunches", "", "As the program sent them"}}});
}

}  // namespace wakeline
