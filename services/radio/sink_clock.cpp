#include "services/radio/sink_clock.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text/time.hpp"
#include "services/iq/recording.hpp"

namespace wakeline {

void SinkClock::start_again() {
  if (run_ == shared_->latest)
    shared_->latest = std::make_shared<FlowgraphClock::Run>(
        FlowgraphClock::Run{.number = run_->number + 1, .rate_hz = run_->rate_hz});
  run_ = shared_->latest;
  own_ = {};
}

bool SinkClock::prepare(const TaggedMessage& message) {
  if (!own_.heard) run_ = shared_->latest;
  FlowgraphClock::Run& run = *run_;
  const auto now = std::chrono::steady_clock::now();
  if (run_ != shared_->latest && now - shared_->latest->first_heard.value_or(now) > std::chrono::seconds(3))
    throw Failure("{} goes on, and another sink has started again, so they cannot be joined; start all together",
                  name_);
  if (!std::exchange(own_.heard, true)) {
    ++run.heard_sinks;
    run.first_heard = run.first_heard.value_or(now);
    if (std::ranges::any_of(message.tags, [](const TaggedMessage::Tag& tag) { return tag.time_ns.has_value(); }))
      ++run.timed_sinks;
  }
  for (const TaggedMessage::Tag& tag : message.tags) {
    if (tag.rate_hz) set_rate(*tag.rate_hz);
  }
  if (run.heard_sinks < shared_->sinks) return false;
  if (!shared_->given_rate_hz && !run.rate_hz)
    throw InputError("{}: has no rx_rate tag; give the sample rate with --rate HZ (`rate` in a topology)", name_);
  return true;
}

void SinkClock::set_rate(double tagged_hz) {
  if (!(tagged_hz >= least_rate_hz && tagged_hz <= most_rate_hz)) throw BadMessage("its rx_rate is {} Hz", tagged_hz);
  if (!run_->time_ns) run_->rate_hz = tagged_hz;
  if (std::abs(tagged_hz / rate_hz() - 1) < 1e-6 || std::exchange(warned_of_rate_, true)) return;
  if (!shared_->given_rate_hz)
    throw InputError("{}: its rx_rate is {:.10g} Hz, and the stream's is {:.10g} Hz", name_, tagged_hz, rate_hz());
  // A tag passes a decimating block unchanged, so the user's word stands.
  spdlog::warn("{}: its rx_rate tag says {:.10g} Hz, and `rate` says {:.10g} Hz, which is used", name_, tagged_hz,
               rate_hz());
}

/// After an overflow a radio's items are numbered on, and only the next rx_time shows what is missing.
void SinkClock::set_time(std::int64_t item, std::int64_t time_ns) {
  constexpr std::int64_t year_2000_ns = 946'684'800'000'000'000;
  FlowgraphClock::Run& run = *run_;
  if (!run.tag_ns) {
    own_.gap = run.time_ns.has_value();
    if (!run.time_ns) run.sample = item;
    run.tag_ns = time_ns - duration_ns(item - run.sample, rate_hz());
    if (!run.given_start_ns && time_ns >= year_2000_ns) run.time_ns = run.tag_ns;
  }
  const long double since = static_cast<long double>(time_ns - *run.tag_ns) * rate_hz() / 1e9L;
  const std::int64_t jump = run.sample + std::llround(std::clamp(since, -1e18L, 1e18L)) - item - own_.shift - own_.lost;
  if (std::abs(jump) < 2) return;
  // A sink with no times can be joined only by its items' numbers.
  if (run.timed_sinks < shared_->sinks) {
    own_.lost += jump;
    own_.gap = true;
    return;
  }
  if (jump < 0 && own_.has_placed) ++own_.setbacks;
  own_.shift += jump;
}

SampleRun SinkClock::place(std::int64_t item, std::int64_t count) {
  FlowgraphClock::Run& run = *run_;
  const std::int64_t first = item + own_.shift;
  if (!run.time_ns) {
    if (!run.tag_ns) run.sample = first;
    run.time_ns = run.given_start_ns.value_or(now_ns() - duration_ns(count, rate_hz()));
  }
  own_.has_placed = true;
  return {.epoch = {run.number, own_.setbacks},
          .first = first,
          .count = count,
          .start_ns = *run.time_ns + duration_ns(first + own_.lost - run.sample, rate_hz()),
          .rate_hz = rate_hz(),
          .gap = std::exchange(own_.gap, false)};
}

}  // namespace wakeline
