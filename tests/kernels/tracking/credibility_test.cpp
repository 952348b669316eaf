#include "kernels/tracking/locator/credibility.hpp"

#include <gtest/gtest.h>

namespace wakeline::tracking {
namespace {

Credibility reviewed(double unfitted_s, std::initializer_list<double> leads) {
  Credibility credibility(unfitted_s);
  for (const double lead : leads) credibility.add_review(lead);
  return credibility;
}

TEST(Credibility, OneClearLeadIsEnoughForTracksThatFitAtOnce) {
  EXPECT_TRUE(reviewed(2, {8}).is_credible());
  EXPECT_FALSE(reviewed(2, {6}).is_credible());
  EXPECT_FALSE(reviewed(2, {8, -13}).is_credible());
}

TEST(Credibility, TracksThatFitLateMustLeadLongerOrMoreClearly) {
  EXPECT_FALSE(reviewed(30, {7, 7, 7, 7}).is_credible());
  EXPECT_TRUE(reviewed(30, {7, 7, 7, 7, 7}).is_credible());
  EXPECT_TRUE(reviewed(30, {10, 10, 10}).is_credible());
  EXPECT_FALSE(reviewed(30, {7, 7, 7, -7, 7, 7, 7}).is_credible());
}

}  // namespace
}  // namespace wakeline::tracking
