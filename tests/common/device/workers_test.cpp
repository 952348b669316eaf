#include "common/device/workers.hpp"

#include <gtest/gtest.h>

namespace wakeline {
namespace {

std::size_t lanes_that_open(std::size_t card_mib, std::size_t lane_mib, std::size_t wanted = 8, int looks = 100) {
  std::size_t lanes = 0;
  while (lanes < wanted && looks-- > 0) lanes = affordable_lanes(lanes, card_mib, card_mib - lanes * lane_mib);
  return std::min(lanes, wanted);
}

TEST(WorkerLanes, ThoseOfABandOpenInAFewLooks) { EXPECT_EQ(lanes_that_open(80'000, 25, 64, 7), 64); }

TEST(WorkerLanes, ThoseOfABandStopAtHalfOfASmallCard) { EXPECT_NEAR(lanes_that_open(2000, 25, 64), 1000.0 / 25, 1); }

TEST(WorkerLanes, AllOpenOnALargeCard) { EXPECT_EQ(lanes_that_open(80'000, 1000), 8); }

TEST(WorkerLanes, NeverTakeMoreThanASmallCardHas) {
  for (std::size_t lane_mib = 100; lane_mib <= 3400; lane_mib += 100) {
    EXPECT_GE(lanes_that_open(3400, lane_mib), 1);
    EXPECT_LE(lanes_that_open(3400, lane_mib) * lane_mib, 3400) << lane_mib;
  }
}

}  // namespace
}  // namespace wakeline
