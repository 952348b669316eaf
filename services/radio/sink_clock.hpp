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
  std::optional<std::int64_t> given_start_ns;
  Run run;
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
  int restarts() const { return own_.epoch.first; }

 private:
  bool is_stale() const { return own_.epoch.first != shared_->run.number; }
  double rate_hz() const { return shared_->given_rate_hz.value_or(shared_->run.rate_hz.value_or(own_.rate_hz)); }
  void set_rate(double tagged_hz);

  struct Own {
    std::pair<int, int> epoch;
    bool heard = false;
    bool gap = false;
    double rate_hz = 1;
    std::int64_t shift = 0;  ///< From its items' numbers to the shared count.
    std::int64_t lost = 0;   ///< Samples that the count leaves out, and time does not.
    std::int64_t start_ns = 0;
  };

  std::string name_;
  std::shared_ptr<FlowgraphClock> shared_;
  Own own_;
  bool warned_of_rate_ = false;
};

}  // namespace wakeline
