#include "tests/kernels/tracks/finder/fired_hits.hpp"

namespace wakeline::tracks {
namespace {

class Fitting : public FinderTest {
 protected:
  /// Finds the same helix in many events, each with errors of its own. `sigma_of` gives those of the i-th hit.
  std::vector<Track> repeated(
      const Helix& helix, const FinderSettings& settings,
      float (*sigma_of)(std::size_t) = [](std::size_t) { return 0.015F; }) {
    constexpr int events = 300;
    std::mt19937 random(1);
    const std::vector exact = fire(geometry, helix);
    std::vector<Fired> hits;
    for (int event = 0; event < events; ++event) {
      for (std::size_t i = 0; i < exact.size(); ++i) {
        const float error_cm = std::normal_distribution(0.F, sigma_of(i))(random);
        hits.push_back({event, exact[i].tube, std::abs(exact[i].isochrone_cm + error_cm), 0, sigma_of(i)});
      }
    }
    std::vector found = find(hits, settings);
    EXPECT_NEAR(found.size(), events, 6);
    return found;
  }

  template <class Value>
  static double median(const std::vector<Track>& tracks, Value value) {
    std::vector<double> values;
    for (const Track& track : tracks) values.push_back(std::isnan(value(track)) ? 1e9 : value(track));
    std::ranges::sort(values);
    return values[values.size() / 2];
  }
  /// This is 1 for a normal distribution of width 1 about 0.
  template <class Pull>
  static double width(const std::vector<Track>& tracks, Pull pull) {
    return median(tracks, [&](const Track& track) { return std::abs(pull(track)); }) / 0.6745;
  }
};
BOTH_BACKENDS_FOR(Fitting);

/// The χ² of a perigee against true values, by Gaussian elimination in doubles.
double perigee_chi2(const Perigee& perigee, const std::array<double, 5>& truth) {
  std::array difference{perigee.d0_cm - truth[0], perigee.phi_rad - truth[1], perigee.curvature_per_cm - truth[2],
                        perigee.z0_cm - truth[3], perigee.dip - truth[4]};
  std::array<std::array<double, 5>, 5> matrix{};
  for (int i = 0, next = 0; i < 5; ++i) {
    for (int j = 0; j <= i; ++j) matrix[i][j] = matrix[j][i] = perigee.covariance[next++];
  }
  double chi2 = 0;
  for (int k = 0; k < 5; ++k) {
    chi2 += difference[k] * difference[k] / matrix[k][k];
    for (int i = k + 1; i < 5; ++i) {
      const double factor = matrix[i][k] / matrix[k][k];
      difference[i] -= factor * difference[k];
      for (int j = k; j < 5; ++j) matrix[i][j] -= factor * matrix[k][j];
    }
  }
  return chi2;
}

TEST_P(Fitting, PerigeeOfASecondaryHasTheCovarianceOfItsErrors) {
  const double d0_cm = -6;
  const double phi_rad = 0.4;
  const Helix helix{phi_rad, 0.006, 0.7, -d0_cm * std::sin(phi_rad), d0_cm * std::cos(phi_rad), 12};
  const auto found = repeated(helix, {.scattering = 0});
  // The median of χ² with five degrees of freedom is 4.35.
  EXPECT_NEAR(
      median(found, [&](const Track& track) { return perigee_chi2(track.perigee, {d0_cm, phi_rad, 0.006, 12, 0.7}); }),
      4.35, 0.9);
  EXPECT_NEAR(median(found, [](const Track& track) { return track.chi2 / static_cast<float>(track.ndf); }), 1, 0.15);
  EXPECT_EQ(std::ranges::count_if(found, [](const Track& track) { return (track.flags & Track::primary) != 0; }), 0);
}

TEST_P(Fitting, SecondaryThatMayHaveFlownEitherWayHasNoCharge) {
  const Helix inward{.phi_rad = 2.2, .curvature = 0.03, .dip = -0.4, .x_cm = 39, .y_cm = -6, .z_cm = 40};
  const auto found = find(fire(geometry, inward, 17), {});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(momentum_of(found[0], 2).charge, 0);
  EXPECT_NEAR(std::remainder(found[0].phi_rad - inward.phi_rad, 2 * std::numbers::pi), 0, 2 * found[0].phi_sigma_rad);
  EXPECT_NEAR(found[0].dip, inward.dip, 2 * found[0].dip_sigma);

  const auto outward = find(fire(geometry, {0.4, 0.006, 0.7, 2.3, -5.5, 12}), {});
  ASSERT_EQ(outward.size(), 1);
  EXPECT_EQ(momentum_of(outward[0], 2).charge, -1);
  EXPECT_LT(outward[0].phi_sigma_rad, 0.05);
}

TEST_P(Fitting, EachHitCountsByItsOwnError) {
  const auto found =
      repeated({0.7, 0.004}, {.scattering = 0}, [](std::size_t i) { return i % 2 == 0 ? 0.004F : 0.03F; });
  const auto pull = [](const Track& track) {
    return (track.perigee.curvature_per_cm - 0.004) / std::sqrt(track.perigee.covariance[5]);
  };
  EXPECT_NEAR(width(found, pull), 1, 0.25);
  EXPECT_NEAR(median(found, [](const Track& track) { return track.chi2 / static_cast<float>(track.ndf); }), 1, 0.2);
}

TEST_P(Fitting, EveryFinderKeepsAVertexAlongTheBeamWhereItIs) {
  for (const Method method : all_methods) {
    const auto found = find(fire(geometry, {.phi_rad = 0.3, .curvature = 0.008, .dip = 0.6, .z_cm = 5}), {method});
    ASSERT_EQ(found.size(), 1);
    EXPECT_NE(found[0].flags & Track::primary, 0);
    EXPECT_NEAR(found[0].z_cm, 5, 0.2);
    EXPECT_NEAR(found[0].dip, 0.6, 0.01);
  }
}

TEST_P(Fitting, BeamThatIsSetSharpensThePrimariesThatComeFromIt) {
  const Helix helix{.phi_rad = 0.7, .curvature = 0.004, .dip = 0.5, .x_cm = 0.3, .y_cm = -0.2, .z_cm = 4};
  const auto found = repeated(helix, {.scattering = 0, .beam = {{0.3F, -0.2F}, 0, 4, 0.01F}});
  const auto error = [](const Track& track) { return track.curvature_per_cm - 0.004; };
  const auto free_error = [](const Track& track) { return track.perigee.curvature_per_cm - 0.004; };
  EXPECT_LT(width(found, error), 0.5 * width(found, free_error));
  EXPECT_NEAR(width(found, [&](const Track& track) { return error(track) / track.curvature_sigma_per_cm; }), 0.9, 0.25);
  EXPECT_LT(width(found, [](const Track& track) { return track.dip - 0.5; }), 0.008);
}

}  // namespace
}  // namespace wakeline::tracks
