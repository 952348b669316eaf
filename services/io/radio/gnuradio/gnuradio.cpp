#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>

#include "common/base/strings.hpp"
#include "common/link/endpoint.hpp"
#include "services/formats/sigmf/likely_type.hpp"
#include "services/io/devices.hpp"
#include "services/io/iq/iq_file_settings.hpp"
#include "services/io/radio/gnuradio/flowgraph_memory.hpp"
#include "services/io/radio/gnuradio/sink_clock.hpp"
#include "services/io/radio/gnuradio/sink_socket.hpp"
#include "services/io/radio/gnuradio/tagged_message.hpp"
#include "services/io/radio/radio_settings.hpp"
#include "services/io/radio/radio_source.hpp"

namespace wakeline {
namespace {

struct GnuRadioSettings : RadioSettings {
  std::vector<std::string> connect;
  std::string format = "cf32_le";
  int channels = 1;
  std::optional<double> frequency;
  std::string start_time;
  std::string socket = "auto";
  std::string tags = "auto";
  std::string topic;
  bool until_closed = false;

  void declare(SettingList& list) {
    list.add(connect, {"connect", "The endpoints of up to 8 sinks; their channels are taken in this order"});
    list.add(format, {"format", "The type of the items, as SigMF names it: cf32_le is GNU Radio's complex"});
    list.add(channels, {"channels", "Channels in each sink, which is its vector length", "", 1, 8});
    RadioSettings::declare(list);
    list.add(frequency, {"frequency", "The centre frequency, in place of any rx_freq tag", "Hz", 0, 1e15});
    list.add(start_time, {"start_time", "The time of the first sample, in place of any rx_time tag and of the clock"});
    list.add(socket, {.key = "socket",
                      .help = "For zmq:ENDPOINT: pull goes with a PUSH sink, and sub with a PUB sink",
                      .choices = {"auto", "pull", "sub"}});
    list.add(tags, {.key = "tags", .help = "Whether the sink passes tags", .choices = {"auto", "on", "off"}});
    list.add(topic, {"topic", "Take only the messages of a PUB sink that has this key"});
    list.add(until_closed, {"until_closed", "End when the flowgraph closes its sink, and do not wait for the next"});
  }

  void check() const {
    if (connect.empty() || connect.size() > FlowgraphMemory::max_sinks)
      throw InputError("`connect` needs the endpoints of 1 to 8 sinks");
    std::ranges::for_each(connect, check_endpoint);
    SampleType::parse(format, "format");
    parse_start_time(start_time);
  }
};

class FlowgraphSink : public Radio {
 public:
  FlowgraphSink(std::size_t index, const GnuRadioSettings& settings, const std::shared_ptr<FlowgraphClock>& clock,
                std::shared_ptr<FlowgraphMemory> memory, Context& context)
      : index_(index),
        endpoint_(settings.connect[index]),
        settings_(settings),
        context_(context),
        type_(SampleType::parse(settings.format, "format")),
        item_bytes_(static_cast<std::int64_t>(settings.channels * type_.element.bytes())),
        socket_(endpoint_, settings.socket, settings.topic),
        flowgraph_(clock),
        memory_(std::move(memory)),
        clock_(endpoint_, clock, memory_->sink(index).clock),
        next_item_(memory_->sink(index).next_item),
        heard_at_(memory_->sink(index).heard_at),
        frequency_hz_(memory_->sink(index).frequency_hz),
        took_over_(next_item_.has_value()),
        interrupted_(took_over_) {}

  bool read(std::deque<SampleRun>& into) override {
    const bool open = message_ || receive();
    if (message_) handle_message();
    clock_.timer().hand_over(into);
    return open;
  }

  void flush(std::deque<SampleRun>& into) override {
    clock_.timer().flush();
    clock_.timer().hand_over(into);
  }

  int restarts() const override { return clock_.restarts() + static_cast<int>(interrupted_ && !took_over_); }

 private:
  /// Returns false at the stream's end.
  bool receive() {
    constexpr std::chrono::milliseconds timeout(50);
    const auto began = Context::Clock::now();
    message_ = socket_.receive(timeout.count());
    // Beyond the timeout it was this process that was held up.
    clock_.note_wait(std::min<std::chrono::nanoseconds>(Context::Clock::now() - began, 2 * timeout).count());
    if (message_ || !socket_.take_closing()) return true;
    clock_.timer().flush();
    if (settings_.until_closed) return false;
    spdlog::warn("the sink at {} has closed; waiting for it to come back", endpoint_);
    interrupted_ = next_item_.has_value();
    took_over_ = false;
    tagged_.reset();
    return true;
  }

  void handle_message() {
    if (socket_.subscribes()) context_.cannot_wait();
    try {
      if (!message_->empty() && !take(unpack(message_->to_string_view()))) return;
    } catch (const BadMessage& error) {
      // At first it is likelier that a setting is wrong. Without tags, a few messages can fit by chance.
      if (fitted_ < (tagged_.value_or(false) ? 1 : 50) && context_.emitted_before_ns() == 0)
        throw InputError("{}: {}", endpoint_, error.what());
      context_.reject(endpoint_, error.what());
      gap_ = true;
    }
    message_.reset();
  }

  void start_again() {
    next_item_.reset();
    clock_.start_again();
  }

  /// Whether the flowgraph from before a lost connection or a crash still runs, so that its tags still hold.
  /// A new one cannot have made more signal than there was time for, and seldom starts just as the source dies.
  bool is_same_flowgraph(std::int64_t first_item) const {
    constexpr double max_takeover_s = 60;
    if (!tagged_.value_or(false) || first_item < next_item_) return false;
    const double away_s = std::chrono::duration<double>(Context::Clock::now() - heard_at_).count();
    return first_item == next_item_ || (took_over_ && away_s < max_takeover_s) ||
           static_cast<double>(first_item) > away_s * clock_.state().segment.rate_hz;
  }

  std::string item_advice() const {
    return fmt::format(
        "{} of {} ({} bytes); set `format` and `channels` to the sink's type and vector length, and have each item "
        "hold I and Q of every channel",
        counted(settings_.channels, "channel"), type_.name(), item_bytes_);
  }

  TaggedMessage unpack(std::string_view bytes) {
    if (!tagged_) {
      const bool seen = TaggedMessage::looks_like(bytes);
      if (settings_.tags == (seen ? "off" : "on"))
        throw InputError("{}: the sink has Pass Tags {}, and `tags` is {}", endpoint_, seen ? "on" : "off",
                         settings_.tags);
      tagged_ = seen;
    }
    TaggedMessage message = *tagged_ ? TaggedMessage::parse(bytes) : TaggedMessage{0, {}, bytes};
    if (std::ssize(message.items) % item_bytes_ != 0)
      throw BadMessage("a message of {} bytes is no whole number of items of {}", message.items.size(), item_advice());
    if (std::exchange(interrupted_, false)) {
      last_bytes_ = 0;
      if (!is_same_flowgraph(message.first_item)) start_again();
    }
    if (!*tagged_) message.first_item = next_item_.value_or(0);
    if (*tagged_ && next_item_ && last_bytes_ > 0) check_count(message.first_item);
    return message;
  }

  /// The tag headers count items, which shows their true size.
  void check_count(std::int64_t first_item) {
    const std::int64_t items = first_item - last_first_item_;
    if (items <= 0) return start_again();
    size_is_sure_ = size_is_sure_ || first_item == next_item_;
    if (size_is_sure_ || last_bytes_ % items != 0) return;
    // A lost message can make items look smaller, but never larger.
    if (last_bytes_ / items > item_bytes_ || ++misfits_ == 3)
      throw InputError("{}: the sink's items have {} bytes, not {}", endpoint_, last_bytes_ / items, item_advice());
  }

  /// Items of another type can have the same size, or divide every message evenly, and then only their values tell.
  void check_type(std::string_view items) {
    constexpr std::size_t probe_bytes = 16 << 10;
    if (probe_.size() == probe_bytes) return;
    probe_ += items.substr(0, probe_bytes - probe_.size());
    const auto likely =
        probe_.size() == probe_bytes ? likely_type(std::as_bytes(std::span(probe_)), type_) : std::nullopt;
    if (!likely) return;
    const std::string cause =
        fmt::format("{}: the sink's items look like the type {}, not {}", endpoint_, likely->name(), item_advice());
    // Any bytes are valid integers, but few are a receiver's floats.
    if (kind_of(type_.element.scalar) == 'f') throw InputError("{}", cause);
    spdlog::warn("{}", cause);
  }

  /// Returns false if it must wait for another sink's tags.
  bool take(const TaggedMessage& message) {
    if (!clock_.prepare(message)) return false;
    check_type(message.items);
    const std::int64_t end = message.first_item + std::ssize(message.items) / item_bytes_;
    auto tag = message.tags.begin();
    for (std::int64_t item = message.first_item; item < end;) {
      const auto later = std::find_if(tag, message.tags.end(), [&](const auto& each) { return each.item > item; });
      apply({std::exchange(tag, later), later});
      const std::int64_t count = (tag == message.tags.end() ? end : std::min(end, tag->item)) - item;
      const Frame stored = frames_.take(count * item_bytes_);
      std::memcpy(stored.bytes.data(), &message.items[(item - message.first_item) * item_bytes_], stored.bytes.size());
      clock_.place(item, {.count = count,
                          .frequency_hz = settings_.frequency.value_or(frequency_hz_),
                          .gap = std::exchange(gap_, false),
                          .channels = type_.deinterleave(stored, settings_.channels, frames_)});
      item += count;
    }
    last_first_item_ = message.first_item;
    last_bytes_ = std::ssize(message.items);
    next_item_ = end;
    ++fitted_;
    heard_at_ = Context::Clock::now();
    memory_->save(index_, {clock_.state(), frequency_hz_, next_item_, heard_at_}, *flowgraph_->latest);
    return true;
  }

  /// A time is turned into samples at the rate that comes with it.
  void apply(std::span<const TaggedMessage::Tag> tags) {
    for (const TaggedMessage::Tag& tag : tags) {
      frequency_hz_ = tag.frequency_hz.value_or(frequency_hz_);
      if (tag.rate_hz) clock_.set_rate(tag.item, *tag.rate_hz);
    }
    for (const TaggedMessage::Tag& tag : tags) {
      if (tag.time_ns) clock_.set_time(tag.item, *tag.time_ns);
    }
  }

  std::size_t index_;
  std::string endpoint_;
  GnuRadioSettings settings_;
  Context& context_;
  SampleType type_;
  std::int64_t item_bytes_;
  SinkSocket socket_;
  std::shared_ptr<FlowgraphClock> flowgraph_;
  std::shared_ptr<FlowgraphMemory> memory_;
  SinkClock clock_;
  FramePool frames_;
  std::optional<zmq::message_t> message_;
  std::string probe_;  ///< The first items gather here, until there are enough to judge their type.
  std::optional<bool> tagged_;
  std::optional<std::int64_t> next_item_;
  Context::Clock::time_point heard_at_;
  std::int64_t last_first_item_ = 0;
  std::int64_t last_bytes_ = 0;
  std::int64_t fitted_ = 0;
  double frequency_hz_ = 0;
  int misfits_ = 0;
  bool size_is_sure_ = false;
  bool gap_ = false;
  bool took_over_;    ///< What it knows of the stream is from a process that died.
  bool interrupted_;  ///< The next message shows whether the flowgraph is still the same.
};

std::vector<std::unique_ptr<Radio>> open_sinks(const GnuRadioSettings& settings, Context& context) {
  const auto memory = std::make_shared<FlowgraphMemory>(context.scratch_file());
  const auto first_run = std::make_shared<FlowgraphClock::Run>(
      memory->run().value_or(FlowgraphClock::Run{.origin_ns = parse_start_time(settings.start_time)}));
  const auto clock =
      std::make_shared<FlowgraphClock>(FlowgraphClock{settings.connect.size(), settings.rate, first_run});
  std::vector<std::unique_ptr<Radio>> sinks;
  sinks.reserve(settings.connect.size());
  for (std::size_t index = 0; index < settings.connect.size(); ++index)
    sinks.push_back(std::make_unique<FlowgraphSink>(index, settings, clock, memory, context));
  return sinks;
}

class GnuRadio : public RadioSource {
 public:
  GnuRadio(const GnuRadioSettings& settings, Context& context)
      : RadioSource(
            {fmt::to_string(fmt::join(settings.connect, " and ")), SampleType::parse(settings.format, "format").element,
             settings.full_scale, settings.duration, !settings.rate},
            open_sinks(settings, context), context) {}
};

}  // namespace

DeviceType gnuradio_type() {
  return define<GnuRadioSettings, GnuRadio>(
      {.name = "gnuradio",
       .help = "Takes samples from GNU Radio's ZMQ PUB and PUSH sinks, with their time and gaps from the tags.",
       .topics = {{"samples", "Samples", "One array for each channel"}},
       .recovery = always(Recovery::live)});
}

}  // namespace wakeline
