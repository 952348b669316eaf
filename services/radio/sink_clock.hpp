#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "services/radio/radio_source.hpp"
#include "services/radio/tagged_message.hpp"

namespace wakeline {

/// What the sinks of a flowgraph share: a count of samples, and its tie to time.
struct FlowgraphClock {
  struct Run {
    std::optional<std::int64_t> given_start_ns;
    int number = 0;
    std::size_t heard_sinks = 0;
    std::size_t timed_sinks = 0;  ///< Those whose first message had an rx_time.
    std::optional<std::chrono::steady_clock::time_point> first_heard;
    std::optional<double> rate_hz;
    std::int64_t sample = 0;
    std::optional<std::int64_t> time_ns;  ///< Of that sample.
    std::optional<std::int64_t> tag_ns;   ///< The same by the radio's clock.
  };

  std::size_t sinks = 1;
  std::optional<double> given_rate_hz;
  std::shared_ptr<Run> latest;
};

/// Places one sink's items on that count, by its tags.
class SinkClock {
 public:
  SinkClock(std::string name, std::shared_ptr<FlowgraphClock> shared)
      : name_(std::move(name)), shared_(std::move(shared)) {}

  /// Comes before a message's items are placed. Returns false until each sink's first tags are known.
  bool prepare(const TaggedMessage& message);
  void set_time(std::int64_t item, std::int64_t time_ns);

  /// All but the frequency and the channels.
  SampleRun place(std::int64_t item, std::int64_t count);

  /// The flowgraph has stopped, and the next counts from its own start.
  void start_again();
  int restarts() const { return run_->number; }

 private:
  double rate_hz() const { return shared_->given_rate_hz.value_or(run_->rate_hz.value_or(1)); }
  void set_rate(double tagged_hz);

  struct Own {
    int setbacks = 0;
    bool heard = false;
    bool has_placed = false;
    bool gap = false;
    std::int64_t shift = 0;  ///< From its items' numbers to the shared count.
    std::int64_t lost = 0;   ///< Samples that the count leaves out, and time does not.
  };

  std::string name_;
  std::shared_ptr<FlowgraphClock> shared_;
  std::shared_ptr<FlowgraphClock::Run> run_ = shared_->latest;  ///< An older one, while its last messages are read.
  Own own_;
  bool warned_of_rate_ = false;
};

}  // namespace wakeline
