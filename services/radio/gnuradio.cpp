#include "services/radio/gnuradio.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>

#include "common/link/endpoint.hpp"
#include "common/text/words.hpp"
#include "services/iq/iq_file_settings.hpp"
#include "services/radio/radio_settings.hpp"
#include "services/radio/radio_source.hpp"
#include "services/radio/sink_clock.hpp"
#include "services/radio/sink_socket.hpp"
#include "services/radio/tagged_message.hpp"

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
    if (connect.empty() || connect.size() > 8) throw InputError("`connect` needs the endpoints of 1 to 8 sinks");
    std::ranges::for_each(connect, check_endpoint);
    SampleType::parse(format, "format");
    parse_start_time(start_time);
  }
};

class FlowgraphSink : public Radio {
 public:
  FlowgraphSink(const std::string& endpoint, const GnuRadioSettings& settings, std::shared_ptr<FlowgraphClock> clock,
                Context& context)
      : endpoint_(endpoint),
        settings_(settings),
        context_(context),
        type_(SampleType::parse(settings.format, "format")),
        item_bytes_(static_cast<std::int64_t>(settings.channels * type_.element.bytes())),
        socket_(endpoint, settings.socket, settings.topic),
        clock_(endpoint, std::move(clock)) {}

  bool read(std::deque<SampleRun>& into) override {
    if (!message_) message_ = socket_.receive(50);
    if (!message_ && socket_.take_closing()) {
      if (settings_.until_closed) return false;
      spdlog::warn("the sink at {} has closed; waiting for it to come back", endpoint_);
      start_again();
      tagged_.reset();
    }
    if (!message_) return true;
    if (socket_.subscribes()) context_.cannot_wait();
    try {
      if (!message_->empty() && !take(unpack(message_->to_string_view()), into)) return true;
    } catch (const BadMessage& error) {
      // At first it is likelier that a setting is wrong. Without tags, a few messages can fit by chance.
      if (fitted_ < (tagged_.value_or(false) ? 1 : 50)) throw InputError("{}: {}", endpoint_, error.what());
      context_.reject(endpoint_, error.what());
      gap_ = true;
    }
    message_.reset();
    return true;
  }

  int restarts() const override { return clock_.restarts(); }

 private:
  void start_again() {
    if (!next_item_) return;
    next_item_.reset();
    clock_.start_again();
  }

  std::string item_words() const {
    return fmt::format(
        "{} of {} ({} bytes); set `format` and `channels` to the sink's type and vector length, and have each item "
        "hold "
        "I and Q of every channel",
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
    TaggedMessage message = *tagged_ ? TaggedMessage::parse(bytes) : TaggedMessage{next_item_.value_or(0), {}, bytes};
    if (std::ssize(message.items) % item_bytes_ != 0)
      throw BadMessage("a message of {} bytes is no whole number of items of {}", message.items.size(), item_words());
    if (*tagged_ && next_item_) check_count(message.first_item);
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
      throw InputError("{}: the sink's items have {} bytes, not {}", endpoint_, last_bytes_ / items, item_words());
  }

  /// Returns false if it must wait for another sink's tags.
  bool take(const TaggedMessage& message, std::deque<SampleRun>& into) {
    if (!clock_.prepare(message)) return false;
    const std::int64_t end = message.first_item + std::ssize(message.items) / item_bytes_;
    auto tag = message.tags.begin();
    for (std::int64_t item = message.first_item; item < end;) {
      for (; tag != message.tags.end() && tag->item <= item; ++tag) {
        frequency_hz_ = tag->frequency_hz.value_or(frequency_hz_);
        if (tag->time_ns) clock_.set_time(tag->item, *tag->time_ns);
      }
      const std::int64_t count = (tag == message.tags.end() ? end : std::min(end, tag->item)) - item;
      const Frame stored = frames_.take(count * item_bytes_);
      std::memcpy(stored.bytes.data(), &message.items[(item - message.first_item) * item_bytes_], stored.bytes.size());
      SampleRun& run = into.emplace_back(clock_.place(item, count));
      run.frequency_hz = settings_.frequency.value_or(frequency_hz_);
      run.gap = std::exchange(gap_, false) || run.gap;
      run.channels = type_.part_channels(stored, settings_.channels, frames_);
      item += count;
    }
    last_first_item_ = message.first_item;
    last_bytes_ = std::ssize(message.items);
    next_item_ = end;
    ++fitted_;
    return true;
  }

  std::string endpoint_;
  GnuRadioSettings settings_;
  Context& context_;
  SampleType type_;
  std::int64_t item_bytes_;
  SinkSocket socket_;
  SinkClock clock_;
  FramePool frames_;
  std::optional<zmq::message_t> message_;
  std::optional<bool> tagged_;
  std::optional<std::int64_t> next_item_;
  std::int64_t last_first_item_ = 0;
  std::int64_t last_bytes_ = 0;
  std::int64_t fitted_ = 0;
  double frequency_hz_ = 0;
  int misfits_ = 0;
  bool size_is_sure_ = false;
  bool gap_ = false;
};

std::vector<std::unique_ptr<Radio>> open_sinks(const GnuRadioSettings& settings, Context& context) {
  const auto first_run =
      std::make_shared<FlowgraphClock::Run>(FlowgraphClock::Run{parse_start_time(settings.start_time)});
  const auto clock =
      std::make_shared<FlowgraphClock>(FlowgraphClock{settings.connect.size(), settings.rate, first_run});
  std::vector<std::unique_ptr<Radio>> sinks;
  sinks.reserve(settings.connect.size());
  for (const std::string& endpoint : settings.connect)
    sinks.push_back(std::make_unique<FlowgraphSink>(endpoint, settings, clock, context));
  return sinks;
}

class GnuRadio : public RadioSource {
 public:
  GnuRadio(const GnuRadioSettings& settings, Context& context)
      : RadioSource({fmt::to_string(fmt::join(settings.connect, " and ")),
                     SampleType::parse(settings.format, "format").element, settings.full_scale, settings.duration},
                    open_sinks(settings, context), context) {}
};

}  // namespace

DeviceType gnuradio_type() {
  return define<GnuRadioSettings, GnuRadio>(
      {.name = "gnuradio",
       .help = "Takes samples from GNU Radio's ZMQ PUB and PUSH sinks, with their time and gaps from the tags.",
       .topics = {{"samples", "Samples", "One array for each channel"}}});
}

}  // namespace wakeline
