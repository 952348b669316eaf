#pragma once

#include <chrono>
#include <optional>
#include <vector>

namespace wakeline {

/// Compares the rate that a stream claims with the pace at which it arrives. A radio behind a decimating filter arrives
/// steadily and too slowly. The reader must take the samples as fast as they come while the check is open.
class RateCheck {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateCheck(Clock::time_point now) : began_(now), latest_(now) {}

  /// Notes that the stream has reached so many seconds of signal, at the rate that it claims.
  void arrive(double signal_s, Clock::time_point now);

  /// The check closes once the stream has kept real time, has paused or has been too slow.
  bool is_open(Clock::time_point now) const;

  /// Returns the seconds of signal in each second, if the stream has been steady and too slow.
  std::optional<double> slow_pace() const { return slow_pace_; }

 private:
  struct Mark {
    double signal_s;
    Clock::time_point time;
  };

  Clock::time_point began_;
  Clock::time_point latest_;
  std::vector<Mark> marks_;  ///< They bound the windows in which the pace is measured.
  bool has_passed_ = false;
  std::optional<double> slow_pace_;
};

}  // namespace wakeline
