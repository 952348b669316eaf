#include "common/link/credit/links.hpp"

#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include <thread>

#include "common/link/array_view.hpp"
#include "common/link/keys.hpp"
#include "common/link/shared_pool.hpp"

namespace wakeline {
namespace {

using namespace std::chrono_literals;

constexpr int words = 100'000;

/// A sender and its receiver, on threads of one process.
class TwoLinks : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = "/tmp/links-test-XXXXXX";
    folder_ = ::mkdtemp(pattern.data());
    const std::string endpoint = "ipc://" + (folder_ / "sender").string();
    sender_ = {.name = "sender",
               .receivers = {{"receiver", "numbers"}},
               .endpoint = endpoint,
               .run_folder = folder_,
               .max_bunch_bytes = 1 << 20,
               .shared_bytes = 64 << 20,
               .repeatable = true};
    receiver_ = {.name = "receiver",
                 .inputs = {{"numbers", {{"sender", endpoint}}}},
                 .buffer_bytes = 1 << 20,
                 .max_bunch_bytes = 1 << 20,
                 .can_join = true};
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Each bunch is full of its own number, and the one after the last is the end.
  static void pass_numbers(int count, Links& links, void (Links::*pass)(Bunch)) {
    FramePool frames;
    for (int number = 0; number <= count; ++number) {
      Bunch bunch{.topic = "numbers"};
      bunch.header.set_sequence(number);
      bunch.header.set_end(number == count);
      if (number < count) std::ranges::fill(add_array<int>(bunch, "values", frames, words), number);
      (links.*pass)(std::move(bunch));
    }
  }

  std::jthread send(int count) {
    return std::jthread([this, count] {
      Links links(sender_, never_.get());
      pass_numbers(count, links, &Links::send);
      links.close();
    });
  }

  static Bunch next(Links& links) {
    return links.receive(60s, [](const std::string&) { return true; }).value_or(Bunch{});
  }

  static bool is_whole(const Bunch& bunch) {
    return std::ranges::count(ArrayView(bunch, "values").values<std::uint64_t>(words), bunch.header.sequence()) ==
           words;
  }

  /// Returns how many came through shared memory.
  int receive_all(int count) {
    Links links(receiver_, never_.get());
    int shared = 0;
    for (int number = 0; number < count; ++number) {
      const Bunch bunch = next(links);
      EXPECT_EQ(bunch.header.sequence(), number);
      EXPECT_TRUE(is_whole(bunch));
      shared += SharedPool::holds(bunch.arrays[0].bytes) ? 1 : 0;
    }
    EXPECT_TRUE(next(links).header.end());
    links.close();
    return shared;
  }

  const Descriptor never_{::eventfd(0, 0)};
  std::filesystem::path folder_;
  Wiring sender_;
  Wiring receiver_;
};

TEST_F(TwoLinks, LargeArraysGoThroughSharedMemory) {
  const std::jthread sender = send(300);
  EXPECT_GT(receive_all(300), 280);
}

TEST_F(TwoLinks, APoolThatIsTooSmallLosesNothing) {
  sender_.shared_bytes = 1 << 20;
  const std::jthread sender = send(100);
  EXPECT_LT(receive_all(100), 100);
}

TEST_F(TwoLinks, ABatchIsQueuedWithoutAReceiverAndArrivesInOrder) {
  constexpr int count = 40;
  Links links(sender_, never_.get());
  pass_numbers(count, links, &Links::queue);
  receive_all(count);
  links.close();
}

TEST_F(TwoLinks, AnAllowedKeyGetsIn) {
  for (const char* name : {"a", "b"}) write_keys(folder_ / name, new_secret_key());
  sender_.admission = {folder_ / "a", {folder_ / "b.pub"}};
  receiver_.own_key = folder_ / "b";
  receiver_.inputs[0].senders[0].key = folder_ / "a";
  const std::jthread sender = send(20);
  receive_all(20);
}

TEST_F(TwoLinks, ASlotThatIsStillHeldIsNotUsedAgain) {
  const std::jthread sender = send(300);
  Links links(receiver_, never_.get());
  std::vector<Bunch> kept;
  for (Bunch bunch = next(links); !bunch.header.end(); bunch = next(links)) {
    if (bunch.header.sequence() % 10 == 0) kept.push_back({bunch.topic, bunch.header, bunch.arrays});
  }
  links.close();
  EXPECT_EQ(std::ranges::count_if(kept, is_whole), 30);
}

TEST_F(TwoLinks, ANewReceiverGetsWhatTheOldOneHadNotAcknowledged) {
  const std::jthread sender = send(50);
  std::vector<Lease> unfinished;
  {
    Links links(receiver_, never_.get());
    for (int number = 0; number < 20; ++number) {
      const Bunch bunch = next(links);
      if (number == 12) unfinished = bunch.leases;
    }
  }
  Links links(receiver_, never_.get());
  std::vector<std::uint64_t> numbers;
  for (Bunch bunch = next(links); !bunch.header.end(); bunch = next(links)) {
    if (is_whole(bunch)) numbers.push_back(bunch.header.sequence());
  }
  links.close();
  EXPECT_LE(numbers.front(), 12);
  EXPECT_EQ(numbers.size(), 50 - numbers.front());
}

}  // namespace
}  // namespace wakeline
