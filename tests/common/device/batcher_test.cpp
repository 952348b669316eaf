#include "common/device/batcher.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace wakeline {
namespace {

TEST(Batcher, EachMemberReturnsWithItsOwnWorkDoneAndNoStreamIsSharedAtOnce) {
  constexpr int streams = 2;
  constexpr int rounds = 200;
  std::array<std::atomic<int>, streams> users{};
  std::atomic<std::size_t> largest = 0;
  Batcher batcher(streams, [&](const std::vector<std::span<const gpu::Operation>>& lists, int stream) {
    EXPECT_EQ(++users[stream], 1);
    largest = std::max(largest.load(), lists.size());
    gpu::merge_operations(lists, nullptr, {});
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    --users[stream];
  });
  std::vector<std::jthread> lanes(12);
  for (std::jthread& lane : lanes) {
    lane = std::jthread([&] {
      int calls = 0;
      const std::array<gpu::Operation, 1> work{[&](CUstream_st*) { ++calls; }};
      for (int round = 1; round <= rounds; ++round) {
        batcher.run(work);
        ASSERT_EQ(calls, round);
      }
    });
  }
  lanes.clear();
  EXPECT_GT(largest, 1);
}

TEST(Batcher, AFailureReachesItsMembersAndFreesTheStream) {
  Batcher batcher(1, [](const auto&, int) { throw std::runtime_error("the card is gone"); });
  std::vector<std::jthread> lanes(8);
  for (std::jthread& lane : lanes) lane = std::jthread([&] { EXPECT_THROW(batcher.run({}), std::runtime_error); });
}

}  // namespace
}  // namespace wakeline
