#include "services/io/radio/rate_check.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace wakeline {
namespace {

/// Delivers a block every 50 ms until the check closes. `signal_s` gives what has arrived by a time.
std::optional<double> slow_pace_of(const std::function<double(double)>& signal_s) {
  RateCheck::Clock::time_point now;
  RateCheck check(now);
  for (int block = 0; check.is_open(now); ++block, now += std::chrono::milliseconds(50))
    check.arrive(signal_s(0.05 * block), now);
  return check.slow_pace();
}

TEST(RateCheck, MeasuresADecimatedStreamAfterItsBacklog) {
  EXPECT_NEAR(slow_pace_of([](double s) { return std::min(30 * s, 3.0) + s / 4; }).value_or(0), 0.25, 1e-6);
  EXPECT_NEAR(slow_pace_of([](double s) { return s * 2.048 / 2.4; }).value_or(0), 2.048 / 2.4, 1e-6);
}

TEST(RateCheck, PassesStreamsThatAreOnTimeFastOrUnsteady) {
  EXPECT_FALSE(slow_pace_of([](double s) { return s; }));
  EXPECT_FALSE(slow_pace_of([](double s) { return 7 * s; }));
  EXPECT_FALSE(slow_pace_of([](double s) { return 0.3 * std::floor(s); }));
}

TEST(RateCheck, ClosesWhenTheStreamPauses) {
  const RateCheck::Clock::time_point start;
  RateCheck check(start);
  check.arrive(0.1, start);
  EXPECT_TRUE(check.is_open(start + std::chrono::milliseconds(100)));
  EXPECT_FALSE(check.is_open(start + std::chrono::seconds(1)));
}

}  // namespace
}  // namespace wakeline
