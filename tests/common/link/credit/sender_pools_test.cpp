#include "common/link/credit/sender_pools.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "common/link/array_view.hpp"

namespace wakeline {
namespace {

/// A front's window of numbers that count up: part of a source's slot, a few from the heap, and part of its own slot.
class Pieces : public testing::Test {
 protected:
  static constexpr std::size_t slot_words = 200'000;
  static constexpr std::size_t word = sizeof(int);

  static Frame counting(std::size_t count, int first) {
    const Frame frame = FramePool().take(count * word);
    std::iota(reinterpret_cast<int*>(frame.bytes.data()), reinterpret_cast<int*>(frame.bytes.data()) + count, first);
    return frame;
  }

  Pieces() {
    source_ = SharedPool::create(1 << 20);
    const Frame lent = counting(slot_words, -100).part(100 * word, 100'000 * word);
    front_ = SharedPool::create(1 << 20);
    const Frame own = counting(slot_words, 100'010).part(0, 99'990 * word);
    window_.add_array("numbers", {Scalar::i32}, {200'000},
                      FramePool().join(std::array{lent, counting(10, 100'000), own}));
    v1::Offer offer;
    *offer.mutable_pool() = front_->offer(0);
    worker_.follow(offer, "front", true);
  }

  /// The bunch as it comes out of the socket.
  Bunch sent() const {
    Bunch bunch = front_->refer(window_, true);
    bunch.arrays[0] = FramePool().gather(bunch.arrays[0]);
    return bunch;
  }

  std::shared_ptr<SharedPool> source_;
  std::shared_ptr<SharedPool> front_;
  Bunch window_;
  SenderPools worker_;
};

TEST_F(Pieces, OnlyWhatIsInNoPoolGoesThroughTheSocket) {
  Bunch bunch = sent();
  EXPECT_EQ(bunch.arrays[0].size(), 10 * word);
  ASSERT_TRUE(worker_.fetch(bunch));
  check_consistent(bunch);
  std::vector<int> wanted(200'000);
  std::iota(wanted.begin(), wanted.end(), 0);
  EXPECT_EQ(ArrayView(bunch, "numbers").values<int>(wanted.size()), wanted);
}

TEST_F(Pieces, ManySmallOnesAreCopiedButAShortEndIsNot) {
  const Frame slot = counting(40'000, 0);
  const Frame end = slot.part(0, 10 * word);
  EXPECT_EQ(FramePool().join(std::array{slot, end}).pieces.back().bytes.data(), slot.bytes.data());
  const Frame copied = FramePool().join(std::array{end, end, end});
  EXPECT_TRUE(copied.pieces.empty());
  EXPECT_EQ(copied.size(), 30 * word);
}

TEST_F(Pieces, ABorrowedSlotThatIsUsedAgainIsNoticed) {
  Bunch early = sent();
  Bunch late = sent();
  ASSERT_TRUE(worker_.fetch(early));
  EXPECT_TRUE(SharedPool::is_intact(early.arrays[0]));
  window_ = {};
  ASSERT_TRUE(source_->take(slot_words * word, slot_words * word));
  EXPECT_FALSE(SharedPool::is_intact(early.arrays[0]));
  EXPECT_FALSE(worker_.fetch(late));
}

TEST_F(Pieces, APoolOutOfReachMakesTheWorkerAskForWholeArrays) {
  Bunch bunch = sent();
  bunch.header.mutable_arrays(0)->mutable_pieces(0)->set_pool_file(-1);
  EXPECT_FALSE(worker_.fetch(bunch));
  v1::Request request;
  worker_.describe(request);
  EXPECT_FALSE(request.takes_pieces());
  EXPECT_EQ(front_->refer(window_, false).arrays[0].size(), 200'000 * word);
}

TEST_F(Pieces, OneThatReachesPastItsFrameIsABadMessage) {
  Bunch bunch = sent();
  bunch.header.mutable_arrays(0)->mutable_pieces(1)->set_frame_bytes(11 * word);
  EXPECT_THROW(worker_.fetch(bunch), BadMessage);
}

}  // namespace
}  // namespace wakeline
