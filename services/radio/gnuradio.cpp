#include "services/radio/gnuradio.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/link/endpoint.hpp"
#include "common/text/time.hpp"
#include "common/text/words.hpp"
#include "services/iq/iq_file_settings.hpp"
#include "services/radio/radio_settings.hpp"
#include "services/radio/radio_source.hpp"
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

/// Ties the count that the sinks of a flowgraph share to time.
struct SampleClock {
  std::int64_t sample = 0;
  std::optional<std::int64_t> time_ns;  ///< Of that sample.
  std::optional<std::int64_t> tag_ns;   ///< The same by the radio's clock.
  std::optional<double> rate_hz;
};

class FlowgraphSink : public Radio {
 public:
  FlowgraphSink(const std::string& endpoint, const GnuRadioSettings& settings, std::shared_ptr<SampleClock> clock,
                Context& context)
      : endpoint_(endpoint),
        settings_(settings),
        context_(context),
        type_(SampleType::parse(settings.format, "format")),
        item_bytes_(static_cast<std::int64_t>(settings.channels * type_.element.bytes())),
        socket_(endpoint, settings.socket, settings.topic),
        clock_(std::move(clock)) {}

  bool read(std::deque<SampleRun>& into) override {
    const auto message = socket_.receive(50);
    if (!message && socket_.take_closing()) {
      if (settings_.until_closed) return false;
      spdlog::warn("the sink at {} has closed; waiting for it to come back", endpoint_);
      start_again();
    }
    if (!message || message->empty()) return true;
    if (socket_.subscribes()) context_.cannot_wait();
    try {
      take(unpack(message->to_string_view()), into);
    } catch (const BadMessage& error) {
      // Until one message has fitted, it is likelier that a setting is wrong.
      if (!has_fitted_) throw InputError("{}: {}", endpoint_, error.what());
      context_.reject(endpoint_, error.what());
      gap_ = true;
    }
    return true;
  }

 private:
  void start_again() {
    if (!next_item_) return;
    ++epoch_;
    next_item_.reset();
    tagged_.reset();
    shift_ = 0;
    *clock_ = {.rate_hz = clock_->rate_hz};
    settings_.start_time.clear();
  }

  std::string item_words() const {
    return fmt::format("{} of {} ({} bytes); set `format` and `channels` to the sink's type and vector length",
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

  void take(const TaggedMessage& message, std::deque<SampleRun>& into) {
    const std::int64_t end = message.first_item + std::ssize(message.items) / item_bytes_;
    for (const TaggedMessage::Tag& tag : message.tags) {
      if (tag.rate_hz) set_rate(*tag.rate_hz);
    }
    if (!clock_->rate_hz)
      throw InputError("{}: has no rx_rate tag; give the sample rate with --rate HZ (`rate` in a topology)", endpoint_);
    auto tag = message.tags.begin();
    for (std::int64_t item = message.first_item; item < end;) {
      for (; tag != message.tags.end() && tag->item <= item; ++tag) {
        frequency_hz_ = tag->frequency_hz.value_or(frequency_hz_);
        if (tag->time_ns) set_time(tag->item, tag->time_ns.value_or(0));
      }
      const std::int64_t count = (tag == message.tags.end() ? end : std::min(end, tag->item)) - item;
      into.push_back(
          run_of(item, message.items.substr((item - message.first_item) * item_bytes_, count * item_bytes_)));
      item += count;
    }
    last_first_item_ = message.first_item;
    last_bytes_ = std::ssize(message.items);
    next_item_ = end;
    has_fitted_ = true;
  }

  double rate_hz() const { return clock_->rate_hz.value_or(1); }

  void set_rate(double rate_hz) {
    if (!(rate_hz >= least_rate_hz && rate_hz <= most_rate_hz)) throw BadMessage("its rx_rate is {} Hz", rate_hz);
    if (!clock_->rate_hz) clock_->rate_hz = rate_hz;
    if (std::abs(rate_hz / this->rate_hz() - 1) < 1e-6 || std::exchange(warned_of_rate_, true)) return;
    // A tag passes a decimating block unchanged, so the user's word stands.
    if (!settings_.rate)
      throw InputError("{}: its rx_rate changes from {} to {} Hz; a stream has one rate", endpoint_, this->rate_hz(),
                       rate_hz);
    spdlog::warn("{}: its rx_rate tag says {:.10g} Hz, and `rate` says {:.10g} Hz, which is used", endpoint_, rate_hz,
                 this->rate_hz());
  }

  /// After an overflow a radio's items are numbered on, and only the next rx_time shows what is missing.
  void set_time(std::int64_t item, std::int64_t time_ns) {
    if (!clock_->tag_ns) {
      clock_->tag_ns = time_ns - (clock_->time_ns ? duration_ns(item + shift_ - clock_->sample, rate_hz()) : 0);
      if (!clock_->time_ns) clock_->sample = item + shift_;
      if (settings_.start_time.empty()) gap_ = clock_->time_ns.has_value(), clock_->time_ns = clock_->tag_ns;
    }
    const long double since = static_cast<long double>(time_ns - clock_->tag_ns.value_or(0)) * rate_hz() / 1e9L;
    const std::int64_t shift = clock_->sample + std::llround(std::clamp(since, -1e18L, 1e18L)) - item;
    if (std::abs(shift - shift_) < 2) return;
    if (shift < shift_ && next_item_) ++epoch_;
    shift_ = shift;
  }

  SampleRun run_of(std::int64_t item, std::string_view bytes) {
    const std::int64_t first = item + shift_;
    const std::int64_t count = std::ssize(bytes) / item_bytes_;
    if (!clock_->time_ns) {
      if (!clock_->tag_ns) clock_->sample = first;
      clock_->time_ns = parse_start_time(settings_.start_time).value_or(now_ns() - duration_ns(count, rate_hz()));
    }
    const Frame stored = frames_.take(bytes.size());
    std::ranges::copy(std::as_bytes(std::span(bytes)), stored.bytes.begin());
    return {.epoch = epoch_,
            .first = first,
            .count = count,
            .start_ns = clock_->time_ns.value_or(0) + duration_ns(first - clock_->sample, rate_hz()),
            .rate_hz = rate_hz(),
            .frequency_hz = settings_.frequency.value_or(frequency_hz_),
            .gap = std::exchange(gap_, false),
            .channels = type_.part_channels(stored, settings_.channels, frames_)};
  }

  std::string endpoint_;
  GnuRadioSettings settings_;
  Context& context_;
  SampleType type_;
  std::int64_t item_bytes_;
  SinkSocket socket_;
  std::shared_ptr<SampleClock> clock_;
  FramePool frames_;
  std::optional<bool> tagged_;
  std::optional<std::int64_t> next_item_;
  std::int64_t last_first_item_ = 0;
  std::int64_t last_bytes_ = 0;
  std::int64_t shift_ = 0;  ///< From its items' numbers to the shared count.
  double frequency_hz_ = 0;
  int epoch_ = 0;
  int misfits_ = 0;
  bool size_is_sure_ = false;
  bool has_fitted_ = false;
  bool warned_of_rate_ = false;
  bool gap_ = false;
};

std::vector<std::unique_ptr<Radio>> open_sinks(const GnuRadioSettings& settings, Context& context) {
  const auto clock = std::make_shared<SampleClock>(SampleClock{.rate_hz = settings.rate});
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
