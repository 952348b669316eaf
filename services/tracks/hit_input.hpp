#pragma once

#include <optional>
#include <string>

#include "common/device/archive.hpp"
#include "common/link/wire.hpp"
#include "services/tracks/detector.hpp"
#include "services/tracks/hit_queue.hpp"

namespace wakeline {

/// One link into the buncher. It checks its hits a few thousand at a time, and knows how far its time has come.
class HitInput {
 public:
  HitInput(std::string topic, int index, const Detector& detector, std::int64_t max_late_ns);

  const std::string& topic() const { return topic_; }

  /// Whether it has a bunch with hits that are still to be taken.
  bool has_hits() const { return bunch_.has_value(); }
  void hold(HitArrays bunch);
  void recall(HitArrays bunch) { bunch_ = std::move(bunch); }

  /// The next hits that are valid, and not before `earliest`. Throws InputError for a wrong one that was recorded.
  CheckedHits& take(std::int64_t earliest, v1::LostHits& lost);
  bool took_in_order() const { return took_in_order_; }

  /// None of its later hits is before this time, unless it is late.
  std::int64_t complete_before() const { return complete_before_; }

  /// The same, or the time of its next hit if that is earlier: wild times do not put a link ahead for good.
  std::int64_t position() const;

  /// Whether its clock seems to have been set back: a long run of its hits has been late.
  bool went_back() const { return late_in_a_row_ > 10'000; }
  void forget_time();

  void keep(Archive& archive) {
    archive(next_, complete_before_, block_time_, block_hits_, late_in_a_row_, was_late_, invalid_);
  }

 private:
  void read_columns(std::size_t count);
  bool look_up();
  void drop_invalid(v1::LostHits& lost);
  void reject(std::size_t i);
  void drop_late(std::int64_t bound, std::int64_t earliest, v1::LostHits& lost);

  std::string topic_;
  std::uint8_t index_;
  const Detector& detector_;
  std::int64_t max_late_ns_;
  std::vector<std::uint16_t> usable_;  ///< By id, the place of a tube that is not masked, or `no_tube`.
  std::vector<std::int32_t> offsets_ns_;
  std::int64_t least_offset_ns_ = 0;
  std::int64_t most_offset_ns_ = 0;

  std::optional<HitArrays> bunch_;
  std::size_t next_ = 0;
  std::vector<std::int64_t> ids_;
  std::vector<float> values_;
  std::vector<std::size_t> kept_;
  CheckedHits hits_;
  bool took_in_order_ = false;

  std::int64_t complete_before_ = 0;
  std::int64_t block_time_ = 0;
  std::size_t block_hits_ = 0;
  std::int64_t late_in_a_row_ = 0;
  bool was_late_ = false;
  wire::BadMessageLog invalid_;
};

}  // namespace wakeline
