#include "kernels/tracks/events.hpp"

#include <gmock/gmock.h>

#include <random>

#include "kernels/tracks/detector/flood.hpp"
#include "kernels/tracks/simulation/digitiser.hpp"

namespace wakeline::tracks {
namespace {

TEST(EventBuilder, SeparatesCollisionsAsFarAsTheirTimesAllow) {
  // At 20 MHz, 1 − exp(−6 / 50) = 11% of the collisions follow another within 6 ns, which is three deviations of a
  // track.
  std::mt19937 random(1);
  std::vector<Track> tracks;
  double time_ns = 0;
  constexpr int collisions = 3000;
  for (int collision = 0; collision < collisions; ++collision) {
    time_ns += std::exponential_distribution(1 / 50.0)(random);
    for (int i = 0; i < 4; ++i)
      tracks.push_back({.t0_ns = static_cast<float>(std::normal_distribution(time_ns, 2.0)(random)),
                        .t0_sigma_ns = 2,
                        .slice = collision});
  }
  EventBuilder builder;
  builder.take(tracks);
  const auto events = builder.by_time(5, 282);
  const auto mixed = std::ranges::count_if(events, [](const Event& event) {
    return std::ranges::any_of(
        event.tracks, [&](const TimedTrack& timed) { return timed.track->slice != event.tracks[0].track->slice; });
  });
  EXPECT_LT(mixed, 0.15 * static_cast<double>(events.size()));
  EXPECT_NEAR(events.size(), 0.89 * collisions, 0.03 * collisions);
}

TEST(Flood, NeedsOverThreeQuartersOfTheTubesWithinOneDriftTime) {
  const Geometry geometry(panda_like_tubes());
  const auto tubes = static_cast<int>(geometry.tubes.size());
  const auto floods = [&](int fired, int duration_ns) {
    return is_flood(fired, [](int i) { return i; }, [&](int i) { return i * duration_ns / fired; }, geometry, 250);
  };
  EXPECT_TRUE(floods(3 * tubes / 4 + 1, 250));
  EXPECT_FALSE(floods(3 * tubes / 4, 250));
  EXPECT_TRUE(floods(tubes, 300));
  EXPECT_FALSE(floods(tubes, 350));
}

TEST(Digitiser, TubeIsBlindForItsDeadTimeAfterAHitThatItReports) {
  const Geometry geometry(panda_like_tubes());
  const DriftTable drift({}, geometry.layout.tube_radius_cm);
  Digitiser digitiser(geometry, drift, {.dead_time_ns = 100});
  std::vector<TrueHit> hits;
  for (const float isochrone_cm : {0.02F, 0.14F, 0.24F, 0.4F})
    hits.push_back({.tube = 7, .isochrone_cm = isochrone_cm});
  hits.push_back({.tube = 8, .isochrone_cm = 0.1F});
  std::vector<std::int64_t> times;
  for (const TrueHit& hit : digitiser.pass(hits, 1)) times.push_back(hit.time_ns);
  for (const TrueHit& hit : digitiser.rest()) times.push_back(hit.time_ns);
  EXPECT_THAT(times, testing::ElementsAre(10, 50, 120));
}

}  // namespace
}  // namespace wakeline::tracks
