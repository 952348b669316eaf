#include "kernels/radar/detection/array.hpp"

#include "tests/kernels/backends.hpp"

namespace wakeline::radar {
namespace {

using namespace reference;

constexpr double radians_per_degree = std::numbers::pi / 180;

/// A target at this many delays of a metre is on the horizon.
constexpr double far = 1e9;

/// A plane wave whose power in a beam is 1, with noise of this power in the beam.
Signal snapshot_from(const ArraySettings& array, double bearing_deg, double beam_noise, unsigned seed,
                     double elevation_deg = 0) {
  const auto count = static_cast<double>(array.antennas.size());
  Signal snapshot = noise(array.antennas.size(), seed);
  for (std::size_t i = 0; i < snapshot.size(); ++i) {
    const double ahead = array.antennas[i].east * std::sin(bearing_deg * radians_per_degree) +
                         array.antennas[i].north * std::cos(bearing_deg * radians_per_degree);
    snapshot[i] =
        rounded(std::polar(1 / count, 2 * std::numbers::pi * ahead * std::cos(elevation_deg * radians_per_degree)) +
                exact(snapshot[i]) * std::sqrt(beam_noise / count));
  }
  return snapshot;
}

TEST(AntennaArray, BearingsAt20DbReachTheCramerRaoBoundAndAreAsStated) {
  const ArraySettings square{{{0.3, 0}, {0, 0.3}, {-0.3, 0}, {0, -0.3}}};
  const ArraySettings line{{{0, 0}, {0.5, 0}, {1, 0}, {1.5, 0}}, 0, 1};
  for (const auto& [settings, reach_deg, bound_deg] : {std::tuple{square, 180.0, 3.04}, {line, 50.0, 1.35}}) {
    constexpr int trials = 60;
    const AntennaArray array(settings);
    double errors = 0;
    double pulls = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const double wanted_deg = reach_deg * (2.0 * trial / trials - 1);
      const Bearing found = array.bearing(snapshot_from(settings, wanted_deg, 0.01, trial), 0.01, far);
      errors += std::pow(std::remainder(found.deg - wanted_deg, 360), 2) / trials;
      pulls += std::pow(std::remainder(found.deg - wanted_deg, 360) / found.sigma_deg, 2) / trials;
    }
    EXPECT_NEAR(std::sqrt(errors) / bound_deg, 1, 0.25);
    EXPECT_NEAR(std::sqrt(pulls), 1, 0.3);
  }
}

TEST(AntennaArray, ALineLooksToTheSideThatItFaces) {
  ArraySettings line{{{0, 0}, {0.5, 0}, {1, 0}}, std::nullopt, 1};
  EXPECT_GT(AntennaArray(line).bearing(snapshot_from(line, 150, 1e-6, 1), 1e-6, far).sigma_deg, 60);
  line.facing = 20 * radians_per_degree;
  EXPECT_NEAR(AntennaArray(line).bearing(snapshot_from(line, 150, 1e-6, 1), 1e-6, far).deg, 30, 0.1);
  line.facing = 200 * radians_per_degree;
  EXPECT_NEAR(AntennaArray(line).bearing(snapshot_from(line, 150, 1e-6, 1), 1e-6, far).deg, 150, 0.1);
}

TEST(AntennaArray, TheDeviationCoversAnAircraftAtAnyHeight) {
  const ArraySettings square{{{0.3, 0}, {0, 0.3}, {-0.3, 0}, {0, -0.3}}};
  const ArraySettings line{{{0, 0}, {0.5, 0}, {1, 0}, {1.5, 0}}, 0, 1};
  for (const ArraySettings& settings : {square, line}) {
    const AntennaArray array(settings);
    unsigned seed = 0;
    for (const double ground_m : {3e3, 12e3, 50e3}) {
      for (const double height_m : {500.0, 6e3, 12e3}) {
        for (const double wanted_deg : {10.0, 45.0, 65.0}) {
          const double elevation_deg = std::atan2(height_m, ground_m) / radians_per_degree;
          const Bearing found = array.bearing(snapshot_from(settings, wanted_deg, 1e-3, ++seed, elevation_deg), 1e-3,
                                              2 * std::hypot(ground_m, height_m));
          EXPECT_NEAR(std::remainder(found.deg - wanted_deg, 360), 0, 3.5 * found.sigma_deg)
              << ground_m << " " << height_m;
          EXPECT_LT(found.sigma_deg, ground_m < 50e3 ? 30 : 3);
        }
      }
    }
  }
}

TEST(AntennaArray, GratingLobesWidenTheDeviation) {
  const ArraySettings sparse{{{0, 0}, {2, 0}}, 0, 1};
  EXPECT_GT(AntennaArray(sparse).bearing(snapshot_from(sparse, 10, 1e-3, 1), 1e-3, far).sigma_deg, 20);
}

}  // namespace
}  // namespace wakeline::radar
