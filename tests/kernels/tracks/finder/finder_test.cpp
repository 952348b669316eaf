#include <set>

#include "tests/kernels/tracks/finder/fired_hits.hpp"

namespace wakeline::tracks {
namespace {

using testing::SizeIs;

/// Twenty rings of thicker tubes, four of them skewed.
std::vector<Tube> rings() {
  std::vector<Tube> tubes;
  for (int ring = 0; ring < 20; ++ring) {
    const double radius = 25 + 1.5 * ring;
    const double skew = ring >= 8 && ring < 12 ? (ring < 10 ? 0.05 : -0.05) : 0;
    const int count = static_cast<int>(2 * std::numbers::pi * radius / 1.5);
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * std::numbers::pi * (i + 0.37 * ring) / count;
      tubes.push_back({static_cast<std::uint32_t>(3'000'000 + 7 * tubes.size()), radius * std::cos(angle),
                       radius * std::sin(angle), 0, -skew * std::sin(angle), skew * std::cos(angle), 1, 90});
    }
  }
  return tubes;
}

class Finding : public FinderTest {
 protected:
  /// The hits of an electron that fires each tube around a place once in each turn.
  std::vector<Fired> curl(Vec2 centre, float radius_cm, int turns) const {
    std::mt19937 random(4);
    std::vector<Fired> hits;
    for (std::size_t tube = 0; tube < geometry.wires.size(); ++tube) {
      for (int turn = 0; turn < turns && length(geometry.wires[tube].middle - centre) < radius_cm; ++turn)
        hits.push_back({0, static_cast<std::uint16_t>(tube), std::uniform_real_distribution(0.F, 0.5F)(random)});
    }
    return hits;
  }

  void expect_each_method_finds(const Helix& helix, float field_tesla = 2) {
    const auto hits = fire(geometry, helix);
    const bool has_skewed =
        std::ranges::count_if(hits, [&](const Fired& hit) { return geometry.wires[hit.tube].skewed; }) > 2;
    for (const Method method : all_methods) {
      SCOPED_TRACE(static_cast<int>(method));
      const auto found = find(hits, {method, field_tesla});
      ASSERT_THAT(found, SizeIs(1));
      EXPECT_GE(found[0].hits, hits.size() - 2);
      EXPECT_NEAR(std::remainder(found[0].phi_rad - helix.phi_rad, 2 * std::numbers::pi), 0,
                  3 * found[0].phi_sigma_rad);
      EXPECT_NEAR(found[0].curvature_per_cm, helix.curvature, 3 * found[0].curvature_sigma_per_cm);
      EXPECT_LT(found[0].phi_sigma_rad, 0.02);
      EXPECT_THAT(found[0].dip,
                  testing::NanSensitiveFloatNear(has_skewed ? static_cast<float>(helix.dip) : NAN, 0.02F));
    }
  }
};
BOTH_BACKENDS_FOR(Finding);

TEST_P(Finding, TrackAcrossPhiOfPiIsOne) { expect_each_method_finds({std::numbers::pi - 0.15, 0.01}); }

TEST_P(Finding, TrackAcrossTheGapBetweenTheHalfBarrelsIsOne) {
  const Helix helix{std::numbers::pi / 2 - 0.48, 0.03};
  std::set<bool> halves;
  for (const Fired& hit : fire(geometry, helix)) halves.insert(geometry.tubes[hit.tube].x_cm > 0);
  ASSERT_THAT(halves, SizeIs(2));
  expect_each_method_finds(helix);
}

TEST_P(Finding, StraightTrackIsFoundWithAndWithoutAField) {
  expect_each_method_finds({0.3, 0});
  expect_each_method_finds({0.3, 0}, 0);
}

TEST_P(Finding, RingsOfOtherTubesNeedNoSettings) {
  geometry = Geometry(rings());
  EXPECT_EQ(geometry.layout.rows, 20);
  expect_each_method_finds({-2, -0.008});
}

TEST_P(Finding, PositiveChargeTurnsRightInAFieldAlongZ) {
  const auto found = find(fire(geometry, {1, -0.01}), {});
  ASSERT_THAT(found, SizeIs(1));
  const Momentum momentum = momentum_of(found[0], 2);
  EXPECT_EQ(momentum.charge, 1);
  EXPECT_NEAR(momentum.pt, 0.5996, 0.003);
  EXPECT_NEAR(momentum.pz, 0.2998, 0.006);
  EXPECT_EQ(momentum_of(found[0], -2).charge, -1);
}

TEST_P(Finding, LeftAndRightAreResolved) {
  ASSERT_THAT(find(fire(geometry, {2, 0.012}), {}), SizeIs(1));
  for (const auto& [hit, side] : members) EXPECT_TRUE(side == hit.side || hit.isochrone_cm < 0.03F) << hit.tube;
}

TEST_P(Finding, TwoHitsOnOneTubeSpoilNothing) {
  auto hits = fire(geometry, {1, 0.01});
  hits.insert(hits.end(), {hits[3], hits[20]});
  hits.back().isochrone_cm = std::fmod(hits.back().isochrone_cm + 0.25F, 0.5F);
  for (const Method method : all_methods) {
    const auto found = find(hits, {method});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_NEAR(found[0].curvature_per_cm, 0.01, 5e-5);
  }
}

TEST_P(Finding, DefaultFindsATrackFromAwayFromTheAxis) {
  const auto found = find(fire(geometry, {.phi_rad = 1.1, .curvature = -0.01, .x_cm = 14, .y_cm = -3}), {});
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_EQ(found[0].flags & Track::primary, 0);
  EXPECT_NEAR(found[0].curvature_per_cm, -0.01, 1e-4);
}

TEST_P(Finding, DefaultKeepsTheHitsBetweenThoseOfItsSeed) {
  // Tracks that cross the layers at a slant often pass two tubes abreast, of which a seed has only one.
  std::vector<Fired> hits;
  constexpr int events = 40;
  for (int event = 0; event < events; ++event) {
    for (Fired hit : fire(geometry, {0.013 * event, 0.02})) {
      hit.time = event;
      hits.push_back(hit);
    }
  }
  const auto found = find(hits, {});
  ASSERT_THAT(found, SizeIs(events));
  std::size_t kept = 0;
  for (const Track& track : found) kept += track.hits;
  EXPECT_GE(kept, hits.size() - hits.size() / 100);
}

TEST_P(Finding, DefaultJoinsTheWayOutAndBackOfALooper) {
  const auto hits = fire(geometry, {0, 1 / 14.5, 0.3}, 88);
  const auto found = find(hits, {});
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_GE(found[0].hits, 0.9 * static_cast<double>(hits.size()));
  EXPECT_NE(found[0].flags & Track::looper, 0);
}

TEST_P(Finding, EventTimesComeFromTheDriftTimesOfOverlappingEvents) {
  std::vector<Fired> hits;
  for (const auto& [t0_ns, helix] : {std::pair{1000, Helix{0.2, 0.01}}, {1060, Helix{2.2, -0.015}}}) {
    for (const Fired& hit : fire(geometry, helix))
      hits.push_back({t0_ns + static_cast<int>(std::lround(hit.isochrone_cm / 0.002)), hit.tube});
  }
  for (const Method method : all_methods) {
    const auto found = find(hits, {method}, true);
    EventBuilder builder;
    builder.take(found);
    const auto events = builder.by_time(5, 282);
    ASSERT_THAT(events, SizeIs(2));
    EXPECT_NEAR(events[0].t0_ns, 1000, 1.5);
    EXPECT_NEAR(events[1].t0_ns, 1060, 1.5);
  }
}

TEST_P(Finding, MuonAcrossTheBarrelIsOneTrackThatComesFromAbove) {
  const auto hits = fire(geometry, {.phi_rad = -0.9, .curvature = 0, .dip = 0.2, .x_cm = -21, .y_cm = 35, .z_cm = 20});
  const auto found = find(hits, {.field_tesla = 0});
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_GE(found[0].hits, hits.size() - 2);
  EXPECT_NEAR(found[0].phi_rad, -0.9, 0.005);
  EXPECT_GT(found[0].y_cm, 30);
  EXPECT_GT(found[0].length_cm, 75);
}

TEST_P(Finding, MuonThatMissesTheBoreComesFromAboveToo) {
  for (const double x_cm : {-33.0, 31.0}) {
    const auto found =
        find(fire(geometry, {.phi_rad = -1.5, .curvature = 0, .dip = 0.1, .x_cm = x_cm, .y_cm = 24, .z_cm = 20}),
             {.field_tesla = 0});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_NEAR(found[0].phi_rad, -1.5, 0.005);
  }
}

TEST_P(Finding, DefaultFollowsATrackThroughSpacedDoubleLayers) {
  std::vector<Tube> tubes;
  for (int layer = 0; layer < 16; ++layer) {
    const auto [group, half] = std::div(layer, 2);
    const int count = static_cast<int>(2 * std::numbers::pi * (18 + 5 * group) / 1.01);
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * std::numbers::pi * (i + 0.5 * half) / count;
      const double radius = 18 + 5 * group + 0.89 * half;
      tubes.push_back({static_cast<std::uint32_t>(tubes.size()), radius * std::cos(angle), radius * std::sin(angle), 0,
                       0, 0, 1, 90});
    }
  }
  geometry = Geometry(tubes);
  const auto found = find(fire(geometry, {0.3, 0.004}), {});
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_GE(found[0].hits, 14);
  EXPECT_NEAR(found[0].curvature_per_cm, 0.004, 1e-4);
}

TEST_P(Finding, TwoPrimariesBackToBackStayTwo) {
  auto hits = fire(geometry, {0.4, 0.004, 0.3});
  std::ranges::copy(fire(geometry, {0.4 + std::numbers::pi, -0.004, -0.3}), std::back_inserter(hits));
  EXPECT_THAT(find(hits, {}), SizeIs(2));
}

/// One in forty of these runs along a straight row of wires, in which it has a mirror image.
TEST_P(Finding, ErrorsCoverTheCurvatureOfPrimariesInAllDirections) {
  constexpr int events = 400;
  const auto curvature_of = [](int event) { return (event % 2 == 0 ? 1 : -1) * (0.004 + 0.001 * (event % 7)); };
  std::vector<Fired> hits;
  for (int event = 0; event < events; ++event) {
    for (Fired hit : fire(geometry, {0.005 * event - 1, curvature_of(event)})) {
      hit.time = event;
      hits.push_back(hit);
    }
  }
  const auto found = find(hits, {});
  const auto is_off = [&](const Track& track) {
    return std::abs(track.curvature_per_cm - curvature_of(track.slice)) > 4 * track.curvature_sigma_per_cm;
  };
  EXPECT_THAT(found.size(), testing::AllOf(testing::Ge(events), testing::Le(events + 5)));
  EXPECT_LE(std::ranges::count_if(found, is_off), 3);
}

TEST_P(Finding, TwoSoftPrimariesOnOneCircleAreNoLooper) {
  auto hits = fire(geometry, {0.2, 0.026, 0.5});
  std::ranges::copy(fire(geometry, {0.2 + std::numbers::pi, -0.026, -0.4}), std::back_inserter(hits));
  EXPECT_THAT(find(hits, {.field_tesla = 1}), SizeIs(2));
}

TEST_P(Finding, PrimaryMayComeOutOfTheGapButNotOutOfSilentTubes) {
  const auto is_primary = [&](const std::vector<Fired>& hits) {
    const auto found = find(hits, {});
    EXPECT_THAT(found, SizeIs(1));
    return (found.at(0).flags & Track::primary) != 0;
  };
  const auto from_the_gap = fire(geometry, {std::numbers::pi / 2 + 0.15, -0.02});
  ASSERT_GT(geometry.wires[from_the_gap[0].tube].row, 4);
  EXPECT_TRUE(is_primary(from_the_gap));
  const auto whole = fire(geometry, {-0.1, 0.02});
  EXPECT_TRUE(is_primary(whole));
  EXPECT_FALSE(is_primary({whole.begin() + 7, whole.end()}));
}

TEST_P(Finding, MuonThatEndsInsideTheBarrelComesFromAbove) {
  const Helix muon{.phi_rad = -1.45, .curvature = 0, .dip = 0.1, .x_cm = 21, .y_cm = 34, .z_cm = 20};
  for (const double length_cm : {48.0, 56.0}) {
    const auto found = find(fire(geometry, muon, length_cm), {.field_tesla = 0});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_NEAR(found[0].phi_rad, -1.45, 0.005);
  }
}

TEST_P(Finding, LossOfEnergyTellsTheChargeOfALooperThatNeverRises) {
  for (const double turn : {-1.0, 1.0}) {
    for (const double phi_rad : {-0.2, 0.1, 2.9, 3.3}) {
      const auto found =
          find(fire(geometry,
                    {.phi_rad = phi_rad - turn * 1.3, .curvature = turn / 12.5, .dip = 0, .loss_per_cm = 2e-3}, 66),
               {});
      ASSERT_THAT(found, SizeIs(1));
      EXPECT_GT(turn * found[0].curvature_per_cm, 0) << phi_rad;
    }
  }
}

TEST_P(Finding, TripletFindsPrimariesThatLeaveAfterTheInnerRows) {
  constexpr int events = 60;
  std::vector<Fired> hits;
  for (int event = 0; event < events; ++event) {
    for (Fired hit : fire(geometry, {0.04 * event - 1.2, 0.012, 3.6})) {
      hit.time = event;
      hits.push_back(hit);
    }
  }
  EXPECT_GE(find(hits, {Method::triplet}).size(), 0.9 * events);
}

TEST_P(Finding, CurlerOnATrackSpoilsItForNoFinder) {
  auto hits = fire(geometry, {0.3, 0.006});
  const std::size_t own = hits.size();
  std::mt19937 random(6);
  for (std::size_t i = 0; i < 30; ++i)
    hits.push_back({0, hits[2 + i % 2].tube, std::uniform_real_distribution(0.F, 0.5F)(random)});
  for (const Method method : all_methods) {
    const auto found = find(hits, {method});
    ASSERT_THAT(found, SizeIs(1)) << static_cast<int>(method);
    EXPECT_GE(found[0].hits, own - 3);
    EXPECT_NEAR(found[0].curvature_per_cm, 0.006, 1e-4);
  }
}

TEST_P(Finding, LargeCurlerDoesNotHideASmallOne) {
  auto hits = curl({-34, 3}, 2.9F, 20);
  const auto small = curl({36, 3}, 1.9F, 4);
  hits.insert(hits.end(), small.begin(), small.end());
  const auto found = find(hits, {});
  EXPECT_EQ(std::ranges::count_if(found, [](const Track& track) { return track.x_cm > 0; }), 1);
}

TEST_P(Finding, ElectronThatWindsAlongAFewTubesIsOneRoughTrack) {
  const auto hits = curl({36, 3}, 1.9F, 12);
  const auto found = find(hits, {});
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_EQ(found[0].hits, hits.size());
  EXPECT_EQ(found[0].flags & (Track::rough | Track::primary), Track::rough);
  EXPECT_GE(found[0].curvature_sigma_per_cm, std::abs(found[0].curvature_per_cm));
}

TEST_P(Finding, NoiseInATenthOfTheTubesMakesNextToNoTracks) {
  std::mt19937 random(5);
  std::vector<Fired> hits;
  for (int i = 0; i < 10 * std::ssize(geometry.wires); ++i) {
    if (random() % 10 == 0)
      hits.push_back({i % 10, static_cast<std::uint16_t>(i / 10), std::uniform_real_distribution(0.F, 0.5F)(random)});
  }
  for (const Method method : {Method::walk, Method::triplet, Method::line_hough})
    EXPECT_LE(find(hits, {method}).size(), 5) << static_cast<int>(method);
}

TEST_P(Finding, TubesThatAnEarlierTrackHasBlindedDoNotBreakALaterOne) {
  const auto late = fire(geometry, {0.3, 0.005});
  std::vector<Fired> hits;
  for (std::size_t i = 0; i < late.size(); ++i) {
    const bool is_blinded = i >= 17 && i < 20;
    hits.push_back(
        {(is_blinded ? 880 : 1000) + static_cast<int>(std::lround(late[i].isochrone_cm / 0.002)), late[i].tube});
  }
  const auto found = find(hits, {.dead_time_ns = 250}, true);
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_EQ(found[0].hits, late.size() - 3);
}

TEST_P(Finding, UncertaintiesAndChiSquareMatchTheScatter) {
  std::mt19937 random(1);
  std::normal_distribution<float> smear(0, 0.015F);
  std::normal_distribution beam_spot(0.0, 0.02);
  std::vector<Fired> hits;
  for (int event = 0; event < 400; ++event) {
    for (const Fired& hit :
         fire(geometry, {.phi_rad = 0.7, .curvature = 0.004, .x_cm = beam_spot(random), .y_cm = beam_spot(random)}))
      hits.push_back({event, hit.tube, std::abs(hit.isochrone_cm + smear(random))});
  }
  const auto found = find(hits, {.scattering = 0});
  ASSERT_THAT(found, SizeIs(400));
  double pulls = 0;
  double chi2 = 0;
  for (const Track& track : found) {
    pulls += square((track.curvature_per_cm - 0.004F) / track.curvature_sigma_per_cm) / 400;
    chi2 += track.chi2 / static_cast<float>(track.ndf) / 400;
  }
  EXPECT_NEAR(std::sqrt(pulls), 1, 0.3);
  EXPECT_NEAR(chi2, 1, 0.3);
}

TEST_P(Finding, ShuffledHitsGiveTheSameBytes) {
  std::vector<Fired> hits;
  for (int i = 0; i < 8; ++i) std::ranges::copy(fire(geometry, {0.37 * i, 0.004 * (i - 4)}), std::back_inserter(hits));
  const auto found = find(hits, {});
  EXPECT_THAT(found, SizeIs(8));
  std::ranges::shuffle(hits, std::mt19937(2));
  EXPECT_TRUE(same_bytes(find(hits, {}), found));
}

TEST_P(Finding, NoHitOfARandomFloodIsOnTwoTracks) {
  std::mt19937 random(3);
  std::vector<Fired> hits;
  for (int i = 0; i < 1500; ++i) hits.push_back({static_cast<int>(random() % 1500), static_cast<std::uint16_t>(3 * i)});
  for (const Method method : all_methods) {
    find(hits, {method}, true);
    std::set<int> tubes;
    for (const auto& [hit, side] : members) EXPECT_TRUE(tubes.insert(hit.tube).second);
  }
}

}  // namespace
}  // namespace wakeline::tracks
