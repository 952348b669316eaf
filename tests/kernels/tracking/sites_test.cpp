#include "kernels/tracking/sites.hpp"

#include <gmock/gmock.h>

namespace wakeline::tracking {
namespace {

TEST(Sites, AnEllipseHasItsRangeAndItsHeight) {
  const geometry::Geodetic mast{-17.2, 179.8, 1200};
  const geometry::Geodetic home{-17.4, -179.9, 30};
  const Sites sites(mast, home);
  const std::vector<Vec3> curve = sites.ellipse(120e3, 9000, 36);
  ASSERT_EQ(curve.size(), 36);
  for (const Vec3& point : curve) {
    EXPECT_NEAR(length(point - to_ecef(mast)) + length(point - to_ecef(home)) - length(to_ecef(mast) - to_ecef(home)),
                120e3, 0.01);
    EXPECT_NEAR(n_vector_of(point).height_m, 9000, 10);
  }
  EXPECT_TRUE(sites.ellipse(1000, 9000, 36).empty());
}

TEST(Sites, ALineOfAntennasMeasuresTheAngleOfACone) {
  const geometry::Geodetic home{50.2, 8.3, 100};
  Sites sites({50, 8, 300}, home);
  sites.set_broadside(90 * geometry::degree);
  // The line runs from north to south. The point is 13 km away, and 3 km south along the line.
  const Vec3 point = to_ecef(home) + axes_at(home).outward({4e3, -3e3, 12e3});
  EXPECT_NEAR(sites.bearing_rad(point), geometry::pi / 2 + std::asin(3.0 / 13), 1e-9);
  for (const Vec3& step : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
    EXPECT_NEAR(dot(sites.bearing_gradient(point), step),
                (sites.bearing_rad(point + step) - sites.bearing_rad(point - step)) / 2, 1e-9);
  }
}

TEST(Sites, ProgrammesOfOneMastAndExchangedEndsAreOneGroup) {
  const geometry::Geodetic mast{50, 8, 300};
  const geometry::Geodetic home{50.2, 8.3, 100};
  const std::vector<Sites> stations{{mast, home}, {{50.4, 8, 300}, home}, {{50.001, 8, 350}, home}, {home, mast}};
  EXPECT_THAT(site_groups(stations), testing::ElementsAre(0, 1, 0, 0));
}

}  // namespace
}  // namespace wakeline::tracking
