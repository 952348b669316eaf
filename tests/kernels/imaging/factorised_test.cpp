#include "tests/kernels/backends.hpp"
#include "tests/reference/point_scene.hpp"

namespace wakeline::imaging {
namespace {

using reference::PointScene;

/// The grid is a thin strip, with a second block that is cut short, so that the direct sum is quick.
const reference::PointSceneCase strip_of_pixels{{-8000, -20, 6000}, {-8000, 20, 6000}, 128, 256, 300e6, 32, 560, 0.05};

class Factorising : public OnBothBackends {
 protected:
  /// Returns the fraction that was factorised.
  static double expect_accuracy(const PointScene& scene, ImagerSettings settings) {
    const double wanted_db = std::exchange(settings.accuracy_db, direct_accuracy_db);
    Imager direct = scene.imager(settings);
    const std::span<const Complex> formed = scene.form(direct);
    const std::vector<Complex> wanted(formed.begin(), formed.end());
    settings.accuracy_db = wanted_db;
    Imager factorised = scene.imager(settings);
    EXPECT_GT(reference::agreement_db(wanted, scene.form(factorised)), wanted_db);
    return factorised.factorised_fraction();
  }
};

BOTH_BACKENDS_FOR(Factorising);

TEST_P(Factorising, KeepsItsAccuracyOnNoise) {
  PointScene scene(strip_of_pixels, GetParam());
  scene.add_noise();
  for (const double accuracy_db : {30, 60}) EXPECT_EQ(expect_accuracy(scene, {.accuracy_db = accuracy_db}), 1);
}

/// Such an image has only side lobes, in range or along the track.
TEST_P(Factorising, KeepsItsAccuracyForAPointOutsideTheGrid) {
  for (const Vec3& point : {Vec3{20, 0, 0}, {-3, 11.7, 0}, {0, 19, 0}, {0, -30, 0}}) {
    PointScene scene(strip_of_pixels, GetParam());
    scene.add_points({point});
    for (const double accuracy_db : {30, 60})
      EXPECT_EQ(expect_accuracy(scene, {.accuracy_db = accuracy_db}), 1) << point.x << ", " << point.y;
  }
}

TEST_P(Factorising, SumsDirectlyWhereTheEchoesOwnSegmentsAreTooCoarse) {
  PointScene scene(strip_of_pixels, GetParam());
  scene.add_noise();
  EXPECT_EQ(expect_accuracy(scene, {.upsampling = 2, .accuracy_db = 20}), 1);
  EXPECT_EQ(expect_accuracy(scene, {.upsampling = 4, .accuracy_db = 50}), 1);
  EXPECT_EQ(expect_accuracy(scene, {.upsampling = 2, .accuracy_db = 60}), 0);
}

TEST_P(Factorising, SumsDirectlyWhereTheRangeWindowEnds) {
  // The window has 32 m of path, and the grid 45.
  PointScene scene({{-8000, -20, 6000}, {-8000, 20, 6000}, 128, 128, 1200e6, 560, 32, 0.05}, GetParam());
  scene.add_noise();
  const double fraction = expect_accuracy(scene, {.accuracy_db = 60});
  EXPECT_GT(fraction, 0.2);
  EXPECT_LT(fraction, 0.7);
}

TEST_P(Factorising, GivesTheSameBytesOnTheCallersStream) {
  PointScene scene(strip_of_pixels, GetParam());
  scene.add_noise();
  Imager own = scene.imager({.accuracy_db = 50});
  const std::span<const Complex> wanted = scene.form(own);
  const std::array patches{Patch{0, 0, 32, max_block_side}, Patch{0, max_block_side, 32, 560 - max_block_side}};
  const Buffer<Complex> pixels(GetParam(), wanted.size());
  Buffer<std::byte> samples;
  Imager imager = scene.imager({.accuracy_db = 50});
  imager.begin_on(stream(), patches, pixels.data());
  scene.for_each_view([&](PulsesView view) {
    view.samples = {refill(samples, {view.samples.begin(), view.samples.end()}, stream()), view.samples.size()};
    EXPECT_TRUE(imager.add_on(stream(), view, Aperture::whole(scene.pulses.size())));
  });
  EXPECT_TRUE(same_bytes(download(pixels.span(), stream()), std::vector<Complex>(wanted.begin(), wanted.end())));
}

TEST_P(Factorising, FollowsHeightsAndPulsesThatDifferInCarrierAndSpacing) {
  reference::PointSceneCase hilly = strip_of_pixels;
  hilly.height_m = [](int column, int row) { return static_cast<float>(column * row % 7) / 9; };
  PointScene scene(hilly, GetParam());
  for (int i = 0; Pulse & pulse : scene.pulses) {
    pulse.first += 1e6 * (++i % 3);
    pulse.antennas.tx.y = pulse.antennas.rx.y += 0.1 * (i % 5);
  }
  scene.add_noise();
  EXPECT_EQ(expect_accuracy(scene, {.accuracy_db = 50}), 1);
}

TEST_P(Factorising, SumsDirectlyWhereThePathIsTooRough) {
  PointScene scene(strip_of_pixels, GetParam());
  for (int i = 0; Pulse & pulse : scene.pulses) pulse.antennas.tx.z += 0.5 * (++i % 3);
  scene.add_noise();
  EXPECT_EQ(expect_accuracy(scene, {.accuracy_db = 50}), 0);
}

TEST_P(Factorising, SumsDirectlyOnlyAtTheEdgesOfATaperedDwell) {
  PointScene scene(strip_of_pixels, GetParam());
  Dwell dwell;
  dwell.centre.terms_s[0][1] = 1;
  dwell.duration.terms_s[0][0] = 58;
  scene.illumination = Illumination::of(dwell, {});
  scene.add_noise();
  const double fraction = expect_accuracy(scene, {.aperture_taper = Taper::taylor(), .accuracy_db = 50});
  EXPECT_GT(fraction, 0.2);
  EXPECT_LT(fraction, 0.8);
}

TEST_P(Factorising, GivesTheSameBytesWithAnyPatches) {
  PointScene scene(strip_of_pixels, GetParam());
  scene.add_noise();
  Imager imager = scene.imager({.accuracy_db = 40});
  const std::span<const Complex> formed = scene.form(imager);
  const std::vector<Complex> whole(formed.begin(), formed.end());
  scene.form(imager, max_block_side);
  EXPECT_TRUE(same_bytes(whole, std::vector<Complex>(formed.begin(), formed.end())));
}

}  // namespace
}  // namespace wakeline::imaging
