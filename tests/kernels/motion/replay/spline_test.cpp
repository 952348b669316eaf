#include <gtest/gtest.h>

#include <random>

#include "kernels/geometry/kinematics.hpp"
#include "kernels/motion/replay/heights.hpp"
#include "kernels/motion/replay/reports.hpp"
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
  EXPECT_TRUE(limit_spline(knots, std::vector(199, SplineLimits{2, 10})).empty());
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
  EXPECT_TRUE(limit_spline(knots, std::vector(299, SplineLimits{1})).empty());
  EXPECT_LE(sampled_peaks(knots).accel_mps2, 1);
  for (const Knot& knot : knots) ASSERT_LT(std::hypot(knot.position.x - 6e6 - 5 * knot.time_s, knot.position.y), 60);
}

TEST(LimitedSpline, NamesTheSegmentsThatItCannotLimit) {
  std::vector<Knot> knots{{0, {}, {}}, {1, {1, 0, 0}, {}}, {2, {geometry::absent, 0, 0}, {}}};
  EXPECT_EQ(limit_spline(knots, std::vector(2, SplineLimits{10})), std::vector{1});
}

/// Cleans an aircraft's heights, of which it reports one each second. `level_mps` gives its speed at a time.
template <class Speed>
CleanHeights clean_flight(const std::vector<Knot>& reports, Speed level_mps) {
  std::vector<Knot> level;
  double east_m = 0;
  for (const Knot& report : reports) {
    const double speed_mps = level_mps(report.time_s);
    level.push_back({report.time_s, {east_m += speed_mps, 0, 0}, {speed_mps, 0, 0}});
  }
  return clean_heights(reports, level, {.zero_is_ground = true, .is_aircraft = true});
}

Knot height_report(int time_s, double height_m, double climb_mps = geometry::absent) {
  return {1.0 * time_s, {0, 0, height_m}, {0, 0, climb_mps}};
}

double cruise_mps(double /*time_s*/) { return 220; }

/// The aircraft flies a wave at up to 100 m/s. Later its height freezes, and then jumps.
TEST(Heights, AJumpIsTakenLittleFasterThanTheCraftHasClimbed) {
  std::vector<Knot> reports(400);
  for (int i = 0; i < 400; ++i)
    reports[i] = height_report(i, 6000 + (i < 126 ? 1000 * (1 - std::cos(i / 10.0)) : (i < 300 ? 0 : 1800)));
  const std::vector<Knot> knots = clean_flight(reports, cruise_mps).knots;
  EXPECT_NEAR(knots[31].position.z, 8000, 2);
  EXPECT_LT(sampled_peaks(knots).speed_mps, 115);
  EXPECT_EQ(knots[390].position.z, 7800);
}

TEST(Heights, FollowTheReportedRatesWhereTheyFreeze) {
  const auto height_m = [](int time_s) { return 7000 - 1000 * std::cos(time_s / 10.0); };
  std::vector<Knot> reports(300);
  for (int i = 0; i < 300; ++i)
    reports[i] = height_report(i, height_m(i > 130 && i < 215 ? 130 : i), 100 * std::sin(i / 10.0));
  const CleanHeights heights = clean_flight(reports, cruise_mps);
  for (int i = 0; i < 300; ++i) ASSERT_NEAR(heights.knots[i].position.z, height_m(i), 10) << i;
  EXPECT_LT(sampled_peaks(heights.knots).speed_mps, 105);
  EXPECT_NEAR(heights.wrong, 84, 1);
}

TEST(Heights, AreNotOverruledByRatesInAWrongUnit) {
  for (const double unit : {0.0, 0.00508, 196.85}) {
    std::vector<Knot> reports(200);
    for (int i = 0; i < 200; ++i) reports[i] = height_report(i, 1000 + 60.0 * i, 60 * unit);
    const CleanHeights heights = clean_flight(reports, cruise_mps);
    EXPECT_EQ(heights.wrong, 0) << unit;
    EXPECT_NEAR(heights.knots[199].position.z, 12'940, 0.1) << unit;
  }
}

/// It taxis for 10 minutes and takes off. For most of the first 200 s it reports a cruising height.
TEST(Heights, ALongRunOfWrongOnesDoesNotLiftAnAircraftThatTaxis) {
  const auto height_m = [](int time_s) { return 450 + 15.0 * std::max(0, time_s - 600); };
  std::vector<Knot> reports(800);
  for (int i = 0; i < 800; ++i)
    reports[i] =
        height_report(i, i > 20 && i < 200 ? 11'600 : (i % 50 == 0 || i > 600 ? height_m(i) : geometry::absent));
  const CleanHeights heights = clean_flight(reports, [](double time_s) { return time_s < 600 ? 5.0 : 100.0; });
  for (int i = 0; i < 800; ++i) ASSERT_NEAR(heights.knots[i].position.z, height_m(i), 40) << i;
}

/// Runs of any length are frozen or displaced, in position and in height.
TEST(Replay, KeepsToTheLimitsWhateverTheReports) {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> even(-1, 1);
  for (const Cleaning& cleaning : {Cleaning{600}, Cleaning{600, 260, 5, 20}}) {
    std::vector<Report> reports;
    geometry::Vec3 error;
    for (int i = 0; i < 1500; ++i) {
      if (random() % 60 == 0) {
        error = {even(random), even(random), even(random)};
        error = error * (random() % 2 == 0 ? 0.0 : 4000.0);
      }
      const bool is_frozen = i % 300 > 250;
      const geometry::Vec3 location = geometry::Vec3{230.0 * i, 0, 5000 + 4.0 * i} + error;
      reports.push_back({1.0 * i, is_frozen ? reports.back().location : location, geometry::absent, geometry::absent});
    }
    Repairs repairs;
    const std::vector<Fix> fixes = clean_track(reports, false, Craft::airborne, cleaning, repairs).fixes;
    std::vector<Knot> level;
    std::vector<Knot> heights;
    std::vector<Knot> whole;
    for (const auto& [time_s, position, velocity, height_m, climb_mps, gap_after] : fixes) {
      level.push_back({time_s, position, velocity});
      heights.push_back({time_s, {0, 0, height_m}, {0, 0, climb_mps}});
      whole.push_back({time_s, position + heights.back().position, velocity + heights.back().velocity});
    }
    EXPECT_EQ(repairs.cuts, 0);
    EXPECT_GT(fixes.size(), 500U);
    EXPECT_LE(sampled_peaks(level).speed_mps, cleaning.max_speed_mps.value_or(350));
    EXPECT_LE(sampled_peaks(heights).speed_mps, cleaning.max_climb_mps.value_or(30));
    EXPECT_LE(sampled_peaks(whole).accel_mps2, cleaning.max_accel_mps2.value_or(std::hypot(8, 2)));
  }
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
