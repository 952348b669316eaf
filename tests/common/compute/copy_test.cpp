#include "common/compute/copy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace wakeline {
namespace {

TEST(CopyPastCache, CopiesAnyLengthToAnyPlaceAndNoMore) {
  std::vector<std::byte> from(10'000);
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(1 + i % 251);
  for (const int count : {0, 1, 63, 4096, 4161, 9000}) {
    for (int place = 0; place < 65; ++place) {
      std::vector<std::byte> copied(from.size());
      std::vector expected = copied;
      std::copy_n(&from[3], count, &expected[place]);
      copy_past_cache(std::span(from).subspan(3, count), &copied[place]);
      ASSERT_EQ(copied, expected);
    }
  }
}

}  // namespace
}  // namespace wakeline
