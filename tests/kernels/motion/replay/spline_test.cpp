#include <gtest/gtest.h>

#include <random>

#include "kernels/geometry/kinematics.hpp"
#include "kernels/motion/replay/heights.hpp"
#include "kernels/motion/replay/time_jitter.hpp"

namespace wakeline::motion {
namespace {

SplineLimits sampled_peaks(const std::vector<Knot>& knots) {
  SplineLimits peaks{0, 0};
  for (std::size_t i = 1; i < knots.size(); ++i) {
    const auto& [from, to] = std::tie(knots[i - 1], knots[i]);
    for (int part = 0; part <= 20; ++part) {
      const auto state = geometry::hermite(from.position, from.velocity, to.position, to.velocity,
                                           to.time_s - from.time_s, part / 20.0);
      peaks = {std::max(peaks.accel_mps2, length(state.acceleration)),
               std::max(peaks.speed_mps, length(state.velocity))};
    }
  }
  return peaks;
}

TEST(LimitedSpline, TakesAJumpNearlyAsFastAsItMayAndLeavesTheRestAlone) {
  std::vector<Knot> knots(200);
  for (int i = 0; i < 200; ++i) knots[i] = {1.0 * i, {i < 100 ? 0 : 400.0, 0, 0}, {}};
  limit_spline(knots, {2, 10});
  const SplineLimits peaks = sampled_peaks(knots);
  EXPECT_LE(peaks.accel_mps2, 2);
  EXPECT_LE(peaks.speed_mps, 10);
  // The fastest way takes 45 s.
  EXPECT_GT(knots[130].position.x - knots[70].position.x, 390);
  EXPECT_EQ(knots[10].position.x, 0);
  EXPECT_EQ(knots[190].position.x, 400);
}

TEST(LimitedSpline, HoldsForIntervalsFromMillisecondsToMinutes) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> even(-1, 1);
  std::vector<Knot> knots(300);
  double time_s = 0;
  for (Knot& knot : knots) {
    time_s += std::pow(10, 2.5 * even(random) - 0.5);
    knot = {time_s, {6e6 + 5 * time_s + 30 * even(random), 30 * even(random), 0}, {5, even(random), 0}};
  }
  limit_spline(knots, {1});
  EXPECT_LE(sampled_peaks(knots).accel_mps2, 1);
  for (const Knot& knot : knots) ASSERT_LT(std::hypot(knot.position.x - 6e6 - 5 * knot.time_s, knot.position.y), 60);
}

/// The aircraft flies a wave at up to 100 m/s. Later its height freezes, and then jumps.
TEST(Heights, AJumpIsTakenLittleFasterThanTheCraftHasClimbed) {
  std::vector<Knot> knots(400);
  for (int i = 0; i < 400; ++i)
    knots[i] = {1.0 * i, {0, 0, 6000 + (i < 126 ? 1000 * (1 - std::cos(i / 10.0)) : (i < 300 ? 0 : 1800))}, {}};
  clean_heights(knots, {.zero_is_ground = true});
  EXPECT_NEAR(knots[31].position.z, 8000, 2);
  EXPECT_LT(sampled_peaks(knots).speed_mps, 131);
  EXPECT_EQ(knots[390].position.z, 7800);
}

TEST(ReportDelays, AreFoundInJitterAndNotInAWrongSpeed) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> even(-0.8, 0.8);
  std::vector<Knot> late;
  std::vector<Knot> slow;
  for (int i = 0; i < 300; ++i) {
    late.push_back({3 * i + even(random), {30.0 * i, 0, 0}, {10, 0, 0}});
    slow.push_back({3.0 * i, {30.0 * i, 0, 0}, {9, 0, 0}});
  }
  const std::vector<double> delays_s = report_delays_s(late);
  for (int i = 1; i < 300; ++i)
    ASSERT_NEAR(delays_s[i] - delays_s[i - 1], late[i].time_s - late[i - 1].time_s - 3, 0.2);
  EXPECT_EQ(report_delays_s(slow), std::vector<double>(300));
}

}  // namespace
}  // namespace wakeline::motion
