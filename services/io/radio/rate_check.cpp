#include "services/io/radio/rate_check.hpp"

#include <algorithm>

namespace wakeline {
namespace {

struct RateCheckCuts {
  /// What a sink had queued before the connection is read within this time.
  static constexpr std::chrono::milliseconds backlog{200};
  /// A bunch lasts a tenth of such a window, or less.
  static constexpr std::chrono::milliseconds window{500};
  /// A radio's flowgraph sends more often than this.
  static constexpr std::chrono::milliseconds pause{500};
  /// A stream that is still unsteady by then is no radio's.
  static constexpr std::chrono::seconds timeout{5};
  /// One window measures the pace to about a tenth.
  static constexpr double min_pace = 0.9;
  /// The stream is steady if the paces of so many windows in a row are within this ratio of each other.
  static constexpr std::size_t steady_windows = 3;
  static constexpr double max_steady_ratio = 1.25;
};

}  // namespace

void RateCheck::arrive(double signal_s, Clock::time_point now) {
  has_passed_ = has_passed_ || (!slow_pace_ && !is_open(now));
  latest_ = now;
  if (!is_open(now) ||
      now < (marks_.empty() ? began_ + RateCheckCuts::backlog : marks_.back().time + RateCheckCuts::window))
    return;
  marks_.push_back({signal_s, now});
  const auto pace = [&](std::size_t from, std::size_t to) {
    return (marks_[to].signal_s - marks_[from].signal_s) /
           std::chrono::duration<double>(marks_[to].time - marks_[from].time).count();
  };
  const std::size_t last = marks_.size() - 1;
  has_passed_ = last > 0 && pace(last - 1, last) >= RateCheckCuts::min_pace;
  if (has_passed_ || last < RateCheckCuts::steady_windows) return;
  std::vector<double> paces;
  for (std::size_t i = last - RateCheckCuts::steady_windows; i < last; ++i) paces.push_back(pace(i, i + 1));
  if (const auto [slowest, fastest] = std::ranges::minmax(paces); fastest < RateCheckCuts::max_steady_ratio * slowest)
    slow_pace_ = pace(last - RateCheckCuts::steady_windows, last);
}

bool RateCheck::is_open(Clock::time_point now) const {
  return !has_passed_ && !slow_pace_ && now - latest_ < RateCheckCuts::pause && now - began_ < RateCheckCuts::timeout;
}

}  // namespace wakeline
