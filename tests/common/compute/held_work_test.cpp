#include "common/compute/batch/held_work.hpp"

#include <gmock/gmock.h>

#include <random>

namespace wakeline::gpu {
namespace {

/// Runs lists of imaginary work, in which a letter is a kernel and a dot is a lone call.
struct MergedLists {
  std::vector<std::string> done;      ///< This has what ran of each list.
  std::vector<std::string> launches;  ///< Each has its kernel's letter once for each member.

  explicit MergedLists(const std::vector<std::string>& given) : done(given.size()) {
    std::vector<std::vector<Operation>> lists(given.size());
    for (unsigned member = 0; member < given.size(); ++member) {
      for (const char letter : given[member]) {
        const LoneCall call = [this, member](CUstream_st*) { done[member] += '.'; };
        lists[member].push_back(letter == '.' ? Operation(call) : StepLaunch{{.threads = letter}, member});
      }
    }
    merge_operations({lists.begin(), lists.end()}, nullptr, [&](std::span<const StepLaunch* const> batch, auto*) {
      launches.emplace_back(batch.size(), static_cast<char>(batch[0]->kernel.threads));
      for (const StepLaunch* launch : batch) done[launch->blocks] += launches.back()[0];
    });
  }
};

TEST(MergedWork, LikeListsTakeOneLaunchForEachStep) {
  EXPECT_THAT(MergedLists({"..ab.c", ".ab.c", "ab..c"}).launches, testing::ElementsAre("aaa", "bbb", "ccc"));
}

TEST(MergedWork, OthersWaitForAListWithExtraSteps) {
  EXPECT_THAT(MergedLists({"abc", "axybc", "abc"}).launches, testing::ElementsAre("aaa", "x", "y", "bbb", "ccc"));
}

TEST(MergedWork, NoLaunchHasMoreMembersThanItsParametersHold) {
  EXPECT_THAT(MergedLists(std::vector<std::string>(max_batch + 2, "a")).launches,
              testing::ElementsAre(std::string(max_batch, 'a'), "aa"));
}

TEST(MergedWork, EveryListRunsWholeAndInItsOwnOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> lists(random() % 40);
    for (std::string& list : lists)
      std::generate_n(std::back_inserter(list), random() % 12, [&] { return "abc."[random() % 4]; });
    EXPECT_EQ(MergedLists(lists).done, lists);
  }
}

TEST(HeldWork, RunsBeforeItsMemoryIsFreedAndNotAfterAFailure) {
  std::vector<std::size_t> runs;
  HeldWork held([&](std::span<const Operation> operations) { runs.push_back(operations.size()); }, {});
  held.hold(nullptr, [&] {
    held.add(StepLaunch{});
    HeldWork::run_pending();
    held.add(StepLaunch{});
    held.add(StepLaunch{});
  });
  const auto fail = [&] {
    held.add(StepLaunch{});
    throw std::runtime_error("no room");
  };
  EXPECT_THROW(held.hold(nullptr, fail), std::runtime_error);
  held.hold(nullptr, [] {});
  EXPECT_THAT(runs, testing::ElementsAre(1, 2));
  EXPECT_EQ(HeldWork::of(nullptr), nullptr);
}

}  // namespace
}  // namespace wakeline::gpu
