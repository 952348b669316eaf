#include "services/feed/deliver.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "common/device/archive.hpp"
#include "common/link/outlet.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

struct DeliverSettings {
  std::string bind = "tcp://127.0.0.1:5556";

  void declare(SettingList& list) {
    list.add(bind, {.key = "bind", .help = "The endpoint that the program attaches to", .served = true});
  }

  void check() const { check_endpoint(bind); }
};

Wiring wiring_to_program(const std::string& endpoint, const Context& context) {
  Wiring wiring{
      .endpoint = endpoint, .admission = context.admission(), .run_folder = context.run_folder(), .repeatable = true};
  for (const std::string& topic : context.inputs()) wiring.receivers.push_back({"the program", topic});
  return wiring;
}

/// It stays the same when a launcher starts the device again, so the program can tell that from a new run.
std::uint64_t run_number(const Context& context) { return context.began().time_since_epoch().count(); }

/// A bunch keeps its lease until the program acknowledges it, so that the senders have it again after a crash.
class Deliver : public Device {
 public:
  Deliver(const DeliverSettings& settings, Context& context)
      : context_(context),
        endpoint_(settings.bind),
        outlet_(sockets_, wiring_to_program(endpoint_, context), run_number(context), bad_) {
    spdlog::info("waiting for a program to attach at {}", endpoint_);
  }

  bool wants(const std::string& topic) const override {
    return abandoned_ || (is_attached() && outlet_.backlog_below(topic, 1, std::numeric_limits<std::size_t>::max()));
  }

  void process(const Bunch& input) override {
    ++(abandoned_ ? left_out_ : delivered_);
    if (!abandoned_) recall(input);
  }

  void recall(const Bunch& input) override {
    outlet_.push(std::make_shared<const Bunch>(input));
    outlet_.serve(v1::RUNNING);
  }

  bool busy() const override {
    return !std::ranges::all_of(context_.inputs(), [&](const std::string& topic) { return wants(topic); });
  }

  void idle() override {
    serve(busy() ? 20 : 0);
    // A run that is stopped must end, so that its other sinks keep their results.
    if (context_.draining() && (is_gone() || (!is_attached() && delivered_ == 0))) abandoned_ = true;
  }

  void finish(const std::vector<Bunch>& ends) override {
    for (const Bunch& end : ends) outlet_.push(std::make_shared<const Bunch>(end));
    for (; !abandoned_ && !outlet_.finished(); context_.still_working()) {
      serve(20);
      abandoned_ = is_gone();
    }
    const auto is_taken = [&](const Bunch& end) {
      return end.header.sequence() == 0 || outlet_.acknowledged(end.topic, end.header.sequence() - 1);
    };
    if (abandoned_ && !context_.draining() && !std::ranges::all_of(ends, is_taken))
      throw Failure("the program at {} has gone without its last bunches", endpoint_);
    context_.summarise(fmt::format("sent {} at {}", counted(delivered_, "bunch"), endpoint_));
    if (abandoned_) context_.summarise(fmt::format("no program was there for the end, and for {} more", left_out_));
    if (bad_.count() > 0) context_.summarise("dropped " + counted(bad_.count(), "bad request"));
  }

  void keep(Archive& archive) override { archive(delivered_, left_out_, abandoned_); }

 private:
  bool is_attached() const { return outlet_.finished() || std::ranges::any_of(outlet_.awaited(), &Peer::ever_heard); }
  bool is_gone() const { return std::ranges::any_of(outlet_.awaited(), &Peer::silent); }

  void serve(int patience_ms) {
    zmq::pollitem_t item{outlet_.socket().handle(), 0, ZMQ_POLLIN, 0};
    zmq_poll(&item, 1, patience_ms);
    outlet_.serve(v1::RUNNING);
  }

  Context& context_;
  std::string endpoint_;
  zmq::context_t sockets_;
  wire::BadMessageLog bad_;
  Outlet outlet_;
  std::int64_t delivered_ = 0;
  std::int64_t left_out_ = 0;
  bool abandoned_ = false;
};

}  // namespace

DeviceType deliver_type() {
  return define<DeliverSettings, Deliver>(
      {.name = "deliver",
       .help = "Hands its inputs to one program, which attaches with credit. That misses nothing, and sets the pace.",
       .most_inputs = 64,
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
