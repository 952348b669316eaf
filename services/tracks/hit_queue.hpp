#pragma once

#include <span>
#include <vector>

#include "services/tracks/hits.hpp"

namespace wakeline {

/// A hit that has been checked. Its time is less its tube's offset.
struct TimedHit {
  std::int64_t time;
  std::int64_t row;
  tracks::Point place;  ///< For a tube, `x_cm` is the isochrone.
  std::uint16_t tube;   ///< Its place in the geometry, or `no_tube`.
  std::uint16_t input;
};

/// Puts hits in the order of time, at a cost for each that does not grow with the stream.
class HitQueue {
 public:
  /// No hit may be before `known_until()`.
  void add(std::span<const TimedHit> hits);

  /// No hit will come before `time`. Unless `at_once`, sorting waits until it is worth its while.
  void release_before(std::int64_t time, bool at_once);

  /// All the hits before this time are in `ready`, in order.
  std::int64_t known_until() const { return known_until_; }
  std::span<const TimedHit> ready() const { return std::span(hits_).subspan(first_, ready_end_ - first_); }
  void drop_ready(std::size_t count);

  std::size_t waiting() const { return hits_.size() - ready_end_; }
  /// The time of the latest hit, or `known_until()`.
  std::int64_t last_time();
  void drop_latest(std::size_t count);

 private:
  void sort();

  std::vector<TimedHit> hits_;
  std::size_t first_ = 0;
  std::size_t ready_end_ = 0;
  std::size_t sorted_end_ = 0;
  std::int64_t known_until_ = earliest_time - 1'000'000'000;
};

}  // namespace wakeline
