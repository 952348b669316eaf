#include <gmock/gmock.h>

#include "tests/reference/air_traffic.hpp"

namespace wakeline::tracking {
namespace {

using reference::AirScene;
using reference::AirScore;
using reference::AirTraffic;
using reference::blend_neighbours;

AirScore located(const AirTraffic& traffic, int from_s, double max_level_error_m = 2000) {
  return score_aircraft(traffic, locate_each_second(traffic, traffic.scans()), from_s, max_level_error_m);
}

/// The squared errors are not above their variances by much, nor are the deviations uselessly wide.
void expect_honest(const AirScore& score) {
  EXPECT_THAT(score.normalised_errors, testing::Each(testing::AllOf(testing::Gt(0.05), testing::Lt(3))));
}

TEST(Locator, FollowsTwentyManoeuvringAircraftWithFourStations) {
  const AirScore score = located({{.stations = AirScene::ring(4), .aircraft = 20, .false_alarms = 5}, 60}, 6);
  EXPECT_GT(score.tracked, 0.97);
  EXPECT_LT(score.false_fraction, 0.01);
  EXPECT_EQ(score.track_numbers, 20);
  EXPECT_LT(score.level_rms_m, 100);
  expect_honest(score);
}

TEST(Locator, EchoesThatAStationCannotResolveLeaveTheDeviationsTrue) {
  // A sky has only a few long blends, so the errors of many are pooled.
  constexpr unsigned skies = 12;
  AirScore pooled;
  for (unsigned seed = 1; seed <= skies; ++seed) {
    const AirTraffic traffic({.stations = AirScene::ring(4), .aircraft = 20, .radius_m = 25e3, .seed = seed}, 60);
    std::vector<reference::StationScan> scans = traffic.scans();
    std::mt19937 random(seed);
    for (auto& entry : scans) blend_neighbours(entry.scan.echoes, random);
    const AirScore score = score_aircraft(traffic, locate_each_second(traffic, scans), 10);
    EXPECT_GT(score.tracked, 0.97);
    EXPECT_LT(score.false_fraction, 0.01);
    for (std::size_t i = 0; i < pooled.normalised_errors.size(); ++i)
      pooled.normalised_errors[i] += score.normalised_errors[i] / skies;
  }
  expect_honest(pooled);
  EXPECT_THAT(std::vector(pooled.normalised_errors.begin() + 3, pooled.normalised_errors.end()),
              testing::Each(testing::Lt(1.5)));
}

/// The mean score of many skies of five aircraft. `alter` gets each sky's scans and its seed.
AirScore pooled_score(AirScene scene, unsigned skies, const auto& alter) {
  constexpr double duration_s = 150;
  // A track whose deviations are wide is still scored.
  constexpr double max_level_error_m = 10e3;
  scene.aircraft = 5;
  AirScore pooled;
  for (scene.seed = 1; scene.seed <= skies; ++scene.seed) {
    const AirTraffic traffic(scene, duration_s);
    std::vector<reference::StationScan> scans = traffic.scans();
    alter(scans, scene.seed);
    const AirScore score = score_aircraft(traffic, locate_each_second(traffic, scans), 20, max_level_error_m);
    pooled.tracked += score.tracked / skies;
    for (std::size_t i = 0; i < pooled.normalised_errors.size(); ++i)
      pooled.normalised_errors[i] += score.normalised_errors[i] / skies;
  }
  return pooled;
}

TEST(Locator, ThreeStationsDoNotPassOffAnotherAircraftsEchoes) {
  const auto add_strangers = [](std::vector<reference::StationScan>& scans, unsigned seed) {
    // Only one station hears these, so they have no tracks.
    const AirTraffic strangers({.stations = AirScene::ring(3), .aircraft = 40, .radius_m = 30e3, .seed = 1000 + seed},
                               150);
    std::mt19937 random(seed);
    for (auto& [station, scan] : scans) {
      if (station != static_cast<int>(seed % 3)) continue;
      for (int other = 0; other < strangers.scene().aircraft; ++other) {
        const auto [range_m, rate_mps] = strangers.bistatic(station, other, seconds_between(0, scan.time_ns));
        if (scan.coverage.has(range_m, rate_mps)) scan.echoes.push_back({range_m, 70, rate_mps, 0.3});
      }
      blend_neighbours(scan.echoes, random);
    }
  };
  const AirScore score = pooled_score({.stations = AirScene::ring(3)}, 10, add_strangers);
  EXPECT_GT(score.tracked, 0.95);
  expect_honest(score);
}

TEST(Locator, ThreeStationsReportNoGhostInABusySkyOfWhichEachMissesAPart) {
  // Each station misses three others of the aircraft, so half have three tracks. The rest cross by chance.
  for (const unsigned seed : {1U, 7U}) {
    const AirTraffic traffic({.stations = AirScene::ring(3), .aircraft = 18, .radius_m = 30e3, .seed = seed}, 40);
    std::vector<reference::StationScan> scans = traffic.scans();
    std::mt19937 random(seed);
    for (auto& [station, scan] : scans) {
      for (int missed = station; missed < 9; missed += 3) {
        const auto [range_m, rate_mps] = traffic.bistatic(station, missed, seconds_between(0, scan.time_ns));
        std::erase_if(scan.echoes, [&](const Echo& echo) {
          return std::abs(echo.range_m - range_m) < 400 && std::abs(echo.rate_mps - rate_mps) < 2;
        });
      }
      blend_neighbours(scan.echoes, random);
    }
    const AirScore score = score_aircraft(traffic, locate_each_second(traffic, scans), 10);
    EXPECT_EQ(score.false_fraction, 0);
    EXPECT_GT(score.tracked, 0.3);
    EXPECT_THAT(score.normalised_errors, testing::Each(testing::Lt(2)));
  }
}

TEST(Locator, TracksThatDriftIntoAFitByChanceAreNoAircraft) {
  // Each of these skies has tracks of different aircraft that fit one flight for a while.
  for (const unsigned seed : {3U, 9U, 46U}) {
    const AirScore score = reference::score_fading_sky(3, 8, seed);
    EXPECT_EQ(score.false_tracks, 0);
    EXPECT_GE(score.track_numbers, 3);
  }
}

TEST(Locator, TheDeviationsStayTrueWithTwoStationsLeftOrOne) {
  for (const bool keeps_two : {true, false}) {
    const AirScore score = pooled_score({.stations = AirScene::ring(3)}, 24, [&](auto& scans, unsigned seed) {
      std::erase_if(scans, [&](const auto& entry) {
        return entry.scan.time_ns > 20'000'000'000 && (entry.station == static_cast<int>(seed % 3)) == keeps_two;
      });
    });
    EXPECT_GT(score.tracked, keeps_two ? 0.95 : 0.4);
    EXPECT_THAT(score.normalised_errors, testing::Each(testing::AllOf(testing::Gt(0.05), testing::Lt(1.2))));
  }
}

TEST(Locator, OneStationsBearingsLeaveTheDeviationsTrueThroughTurns) {
  const AirScore score = pooled_score({.stations = AirScene::ring(1), .bearing_sigma_deg = 2}, 8, [](auto&, auto) {});
  EXPECT_GT(score.tracked, 0.95);
  EXPECT_THAT(score.normalised_errors, testing::Each(testing::AllOf(testing::Gt(0.05), testing::Lt(1.2))));
}

TEST(Locator, ALineOfAntennasLeavesTheDeviationsOfHighAircraftTrue) {
  for (const int stations : {2, 3}) {
    const AirScore score = pooled_score(
        {.stations = AirScene::ring(stations), .min_height_m = 8000, .bearing_sigma_deg = 2, .has_line_array = true}, 4,
        [](auto&, auto) {});
    EXPECT_GT(score.tracked, 0.85);
    expect_honest(score);
  }
}

TEST(Locator, SitesOnOneLineLeaveTheSideOpen) {
  std::vector<AirScene::Station> stations;
  for (const double east_m : {-40e3, -18e3, 22e3, 45e3}) stations.push_back({{east_m, 0, 400}, {0, 0, 20}});
  // Only aircraft near the line get a track. Further out, each is the rival of its own mirror image.
  std::size_t tracks = 0;
  for (const unsigned seed : {1U, 2U, 3U, 4U}) {
    const AirTraffic traffic({.stations = stations, .aircraft = 6, .radius_m = 20e3, .seed = seed}, 40);
    const auto seconds = locate_each_second(traffic, traffic.scans());
    for (const AircraftEstimate& estimate : seconds[35]) {
      double sigmas = geometry::unlimited;
      for (int aircraft = 0; aircraft < traffic.scene().aircraft; ++aircraft) {
        const Vec3 error = traffic.error(estimate, aircraft, 35).position;
        sigmas = std::min(sigmas, std::hypot(error.x / std::sqrt(estimate.covariance[0]),
                                             error.y / std::sqrt(estimate.covariance[7])));
      }
      EXPECT_LT(sigmas, 4);
      EXPECT_FALSE(estimate.is_checked);
      ++tracks;
    }
  }
  EXPECT_GT(tracks, 4);
}

TEST(Locator, WorksAtAPoleAndOnTheDateLine) {
  for (const geometry::Geodetic& origin : {geometry::Geodetic{89.9, 40}, {-17, 179.99, 2500}}) {
    const AirScore score = located({{.origin = origin, .stations = AirScene::ring(3), .aircraft = 3}, 30}, 10);
    EXPECT_EQ(score.tracked, 1);
    EXPECT_EQ(score.track_numbers, 3);
    EXPECT_LT(score.level_rms_m, 150);
  }
}

TEST(Locator, NeedsNoSharedSite) {
  const std::vector<AirScene::Station> stations{{{-30e3, 5e3, 300}, {-5e3, -20e3, 40}},
                                                {{22e3, 28e3, 500}, {-10e3, 25e3, 10}},
                                                {{15e3, -34e3, 200}, {30e3, -2e3, 90}},
                                                {{-35e3, 40e3, 200}, {0, 0, 20}}};
  const AirScore score = located({{.stations = stations, .aircraft = 5}, 30}, 10);
  EXPECT_GT(score.tracked, 0.95);
  EXPECT_EQ(score.false_fraction, 0);
}

TEST(Locator, ATrackSurvivesTheLossOfAStation) {
  const AirTraffic traffic({.stations = AirScene::ring(3), .aircraft = 5, .seed = 2}, 70);
  std::vector<reference::StationScan> scans = traffic.scans();
  std::erase_if(scans, [](const auto& entry) { return entry.station == 1 && entry.scan.time_ns > 20'000'000'000; });
  const AirScore score = score_aircraft(traffic, locate_each_second(traffic, scans), 15);
  EXPECT_EQ(score.tracked, 1);
  EXPECT_EQ(score.track_numbers, 5);
  expect_honest(score);
}

TEST(Locator, StationsThatSeeDifferentAircraftGiveHardlyAnyGhosts) {
  std::vector<reference::StationScan> scans;
  for (int station = 0; station < 3; ++station) {
    const AirTraffic own({.stations = AirScene::ring(3), .aircraft = 5, .seed = 11U + station}, 120);
    std::ranges::copy_if(own.scans(), std::back_inserter(scans),
                         [&](const auto& entry) { return entry.station == station; });
  }
  std::ranges::stable_sort(scans, {}, [](const auto& entry) { return entry.scan.time_ns; });
  std::size_t ghost_seconds = 0;
  for (const auto& second : locate_each_second({{.stations = AirScene::ring(3), .aircraft = 0}, 0}, scans))
    ghost_seconds += second.size();
  EXPECT_LT(ghost_seconds, 30);
}

TEST(Locator, TwoProgrammesOfOneMastAreNoThirdStation) {
  std::vector<AirScene::Station> stations = AirScene::ring(2);
  stations.push_back(stations[0]);
  EXPECT_EQ(located({{.stations = stations, .aircraft = 3}, 20}, 0).track_numbers, 0);
}

TEST(Locator, AnAircraftIsCheckedOnlyWhileFourPairsOfSitesHearIt) {
  std::vector<AirScene::Station> stations = AirScene::ring(4);
  stations.push_back(stations[0]);
  const AirTraffic traffic({.stations = stations, .aircraft = 3, .manoeuvres = false}, 30);
  std::vector<reference::StationScan> scans = traffic.scans();
  std::erase_if(scans, [](const auto& entry) { return entry.station == 1 && entry.scan.time_ns > 20'000'000'000; });
  const auto seconds = locate_each_second(traffic, scans);
  EXPECT_EQ(std::ranges::count(seconds[20], true, &AircraftEstimate::is_checked), 3);
  // Four stations are left, but two of them have the same sites.
  EXPECT_EQ(std::ranges::count(seconds[25], 4, &AircraftEstimate::stations), 3);
  EXPECT_EQ(std::ranges::count(seconds[25], false, &AircraftEstimate::is_checked), 3);
}

TEST(Locator, BearingsNeedFewerStationsAndLeaveTheHeightOpen) {
  for (const int stations : {1, 2}) {
    const AirTraffic traffic({.stations = AirScene::ring(stations), .aircraft = 5, .bearing_sigma_deg = 2, .seed = 3},
                             40);
    const auto seconds = locate_each_second(traffic, traffic.scans());
    const AirScore score = score_aircraft(traffic, seconds, 15, 5000);
    EXPECT_GT(score.tracked, 0.85);
    EXPECT_EQ(score.track_numbers, 5);
    EXPECT_LT(score.normalised_errors[2], 3);
    const auto height_variance = [](const AircraftEstimate& estimate) { return estimate.covariance[14]; };
    EXPECT_GT(height_variance(std::ranges::max(seconds.back(), {}, height_variance)), 1500 * 1500);
  }
}

TEST(Locator, TheDeviationOfALowAircraftsHeightCoversItsError) {
  expect_honest(
      located({{.stations = AirScene::ring(4), .aircraft = 8, .min_height_m = 300, .max_height_m = 1500}, 60}, 6));
}

}  // namespace
}  // namespace wakeline::tracking
