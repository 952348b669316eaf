#include "kernels/imaging/expansion.hpp"
#include "tests/kernels/backends.hpp"
#include "tests/reference/imaging.hpp"

namespace wakeline::imaging {
namespace {

using reference::ImagingCase;
using reference::ImagingScene;

class Backprojecting : public OnBothBackends {
 protected:
  double accuracy_db(const ImagingCase& described) {
    ImagingScene scene(described, GetParam());
    scene.add(0, described.pulses, stream());
    return scene.accuracy_db(scene.image(stream()));
  }
};

BOTH_BACKENDS_FOR(Backprojecting);

/// Neither square nor a multiple of the tile.
const ImagingCase airborne{75, 41, 0.1, 20, 4000, 0.05, 0.031, {-7000, -300, 7000}, {-7000, 300, 7000}};
const ImagingCase towed{
    70, 50, 0.02, 20, 2000, 0.01, 0.015, {-40, -3, 10}, {-40, 3, 10}, {0.1, 0.7, 0}, {0.001, 0.006, 0}};

TEST_P(Backprojecting, MatchesDoublesFromAnAircraft) { EXPECT_GT(accuracy_db(airborne), 90); }

TEST_P(Backprojecting, MatchesDoublesFromOrbit) {
  ImagingCase orbit = airborne;
  orbit.first_tx = {-500e3, -20e3, 625e3};
  orbit.last_tx = {-500e3, 20e3, 625e3};
  EXPECT_GT(accuracy_db(orbit), 90);
}

TEST_P(Backprojecting, MatchesDoublesAtEveryPixelSize) {
  ImagingCase coarse = airborne;
  coarse.bins = 40'000;
  for (const double pixel_m : {0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 20.0}) {
    coarse.pixel_m = pixel_m;
    EXPECT_GT(accuracy_db(coarse), 80) << pixel_m;
  }
}

TEST_P(Backprojecting, MatchesDoublesForAMovingReceiverAtEveryRange) {
  for (const double scale : {0.01, 0.1, 0.3, 0.4, 0.5, 0.6, 1.0, 4.0}) {
    ImagingCase near = towed;
    near.first_tx = near.first_tx * scale;
    near.last_tx = near.last_tx * scale;
    EXPECT_GT(accuracy_db(near), 80) << scale;
  }
}

TEST_P(Backprojecting, MatchesDoublesWithADistantReceiver) {
  ImagingCase bistatic = airborne;
  bistatic.rx_offset = {6800, 900, -6900};
  EXPECT_GT(accuracy_db(bistatic), 85);
}

TEST_P(Backprojecting, FadesOverOneBinAtBothEndsOfTheRangeWindow) {
  ImagingCase narrow = airborne;
  narrow.bins = 3;
  narrow.bin_m = 1;
  EXPECT_GT(accuracy_db(narrow), 100);
}

TEST_P(Backprojecting, TestsTheBeamForEachPixel) {
  ImagingCase beamed = towed;
  beamed.beam_width_rad = 0.07;
  EXPECT_GT(accuracy_db(beamed), 85);
}

TEST_P(Backprojecting, FollowsHeights) {
  for (ImagingCase hilly : {airborne, towed}) {
    hilly.height_m = [](int column, int row) { return static_cast<float>(column * row % 7) / 3; };
    EXPECT_GT(accuracy_db(hilly), 100);
  }
}

/// A GPU transposes its tiles for the first half of these pulses.
TEST_P(Backprojecting, FollowsARangeThatTurnsFromAlongTheRowsToAlongTheColumns) {
  ImagingCase corner = airborne;
  corner.pixel_m = 0.4;
  corner.bins = 40'000;
  corner.first_tx = {-7000, -6000, 7000};
  corner.last_tx = {-6000, -7000, 7000};
  EXPECT_GT(accuracy_db(corner), 85);
  corner.height_m = [](int column, int row) { return static_cast<float>(column % 5 + 2 * (row % 3)); };
  EXPECT_GT(accuracy_db(corner), 85);
}

TEST_P(Backprojecting, FollowsCliffsFromOrbit) {
  ImagingCase orbit = airborne;
  orbit.first_tx = {-500e3, -20e3, 625e3};
  orbit.last_tx = {-500e3, 20e3, 625e3};
  orbit.pixel_m = 0.5;
  orbit.bin_m = 0.1;
  orbit.bins = 10'000;
  orbit.height_m = [](int column, int row) { return 100 + 1.1F * static_cast<float>(column * row % 61); };
  EXPECT_GT(accuracy_db(orbit), 80);
}

TEST_P(Backprojecting, FollowsFansAndDwellsWithAnyTaperAndRelief) {
  for (int variant = 0; variant < 24; ++variant) {
    // Near the antennas the exact method serves, and further off the cubic.
    const double scale = variant < 12 ? 1.5 : 0.1;
    ImagingCase lit = towed;
    lit.first_tx = lit.first_tx * scale;
    lit.last_tx = lit.last_tx * scale;
    lit.columns = 40;
    lit.rows = 33;
    lit.hann = variant % 2 == 1;
    if (variant / 2 % 2 == 1)
      lit.height_m = [](int column, int row) { return static_cast<float>(column * row % 7) / 20; };
    if (variant / 4 % 3 == 0) lit.beam_width_rad = 0.07;
    if (variant / 4 % 3 == 1) lit.beam_width_rad = 0.004 / scale, lit.along_width_rad = 0.05;
    if (variant / 4 % 3 == 2) lit.dwell_m = 3.1 * scale;
    EXPECT_GT(accuracy_db(lit), 80) << variant;
  }
}

TEST_P(Backprojecting, ReadsAnEchoWhereMotionDuringItsSweepPutsIt) {
  for (ImagingCase swept : {airborne, towed}) {
    swept.coupling_m = {0.01, 0.3, 0};
    EXPECT_GT(accuracy_db(swept), 80);
  }
}

TEST_P(Backprojecting, GivesTheSameBytesHoweverPulsesAreSplit) {
  ImagingCase beamed = towed;
  beamed.pulses = 300;
  beamed.beam_width_rad = 0.1;
  ImagingScene whole(beamed, GetParam());
  ImagingScene split(beamed, GetParam());
  whole.add(0, 300, stream());
  split.add(0, 37, stream());
  split.add(37, 263, stream());
  EXPECT_TRUE(same_bytes(whole.image(stream()), split.image(stream())));
}

TEST(Expansion, ServesLitTilesAndSkipsOthers) {
  const CompressedPulse ping{{{0, 0, 0}, {0, 0.5, 0}, {0, 0.002, 0}, {1, 0, 0}}, 0, 10, 60, 0};
  const auto method_at = [&](const Vec3& centre) {
    return expand(ping, 3000, Beam::of_width(0.2, {}), {centre, {0.02, 0, 0}, {0, 0.02, 0}, {0, 0, 1}}).method;
  };
  EXPECT_EQ(method_at({100, 5, 0}), Expansion::cubic);
  EXPECT_EQ(method_at({100, 10, 0}), Expansion::gated_cubic);
  EXPECT_EQ(method_at({100, 11, 0}), Expansion::unseen);
  EXPECT_EQ(method_at({-100, 0, 0}), Expansion::unseen);
  EXPECT_EQ(method_at({151, 0, 0}), Expansion::unseen);
}

TEST(Expansion, LeavesOutTheThirdOrderOnlyFromAfar) {
  const auto method_from = [](double range_m) {
    const Vec3 antenna{-0.8 * range_m, 0, 0.6 * range_m};
    const CompressedPulse pulse{{antenna, antenna}, 2 * range_m - 50, 10, 32, 0};
    return expand(pulse, 1000, {}, {{}, {0.1, 0, 0}, {0, 0.1, 0}, {0, 0, 1}}).method;
  };
  EXPECT_EQ(method_from(1000), Expansion::cubic);
  EXPECT_EQ(method_from(10'000), Expansion::quadratic);
}

TEST(Segments, FollowAParabolaOfAnySizeAndKeepZeros) {
  for (const float scale : {1e-30F, 1.F, 1e30F}) {
    // The real part has no slope in the middle, and the imaginary part no bend.
    const auto parabola = [&](float t) { return Complex{1 - 0.01F * t * t, 0.2F * t - 1} * scale; };
    std::array<Complex, 6> bins{};
    for (int i = 0; i < 6; ++i) bins[i] = parabola(static_cast<float>(i) - 2.5F);
    for (const float along : {-0.5F, -0.1F, 0.3F})
      EXPECT_LT(norm((Segment::through(bins.data()).at(along) - parabola(along)) * (1 / scale)), 1e-8) << scale;
  }
  EXPECT_EQ(norm(Segment::of({}, {}, {}).at(0.4F)), 0);
}

TEST(Expansion, ServesTilesWithReliefInATaperedBeam) {
  const CompressedPulse ping{{{0, 0, 20}, {0, 0.5, 20}, {0, 0.002, 0}, {1, 0, 0}}, 0, 10, 60, 0};
  const Tile tile{{100, 5, 0}, {0.02, 0, 0}, {0, 0.02, 0}, {0, 0, 1}, 0, 0.3};
  RiseExpansion rise{};
  EXPECT_EQ(expand<true>(ping, 3000, Beam::of_width(1, Taper::hann()), tile, &rise).method, Expansion::tapered_cubic);
}

}  // namespace
}  // namespace wakeline::imaging
