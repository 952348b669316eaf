#include "services/tracks/hit_queue.hpp"

#include <algorithm>

namespace wakeline {

void HitQueue::add(std::span<const TimedHit> hits) {
  const bool follows =
      sorted_end_ == hits_.size() && (hits_.empty() || hits.empty() || hits_.back().time <= hits[0].time);
  hits_.insert(hits_.end(), hits.begin(), hits.end());
  if (follows && std::ranges::is_sorted(hits, {}, &TimedHit::time)) sorted_end_ = hits_.size();
}

void HitQueue::sort() {
  const std::span all = std::span(hits_).subspan(ready_end_);
  const auto unsorted = all.begin() + static_cast<std::ptrdiff_t>(sorted_end_ - ready_end_);
  if (unsorted == all.end()) return;
  if (!std::ranges::is_sorted(unsorted, all.end(), {}, &TimedHit::time))
    std::ranges::stable_sort(unsorted, all.end(), {}, &TimedHit::time);
  std::ranges::inplace_merge(std::ranges::upper_bound(all.begin(), unsorted, unsorted->time, {}, &TimedHit::time),
                             unsorted, all.end(), {}, &TimedHit::time);
  sorted_end_ = hits_.size();
}

void HitQueue::release_before(std::int64_t time, bool at_once) {
  const std::size_t unsorted = hits_.size() - sorted_end_;
  if (time <= known_until_ || (!at_once && unsorted > 0 && 4 * unsorted < waiting())) return;
  sort();
  known_until_ = time;
  const std::span rest = std::span(hits_).subspan(ready_end_);
  ready_end_ += std::ranges::lower_bound(rest, time, {}, &TimedHit::time) - rest.begin();
}

void HitQueue::drop_ready(std::size_t count) {
  first_ += count;
  if (2 * first_ < hits_.size()) return;
  hits_.erase(hits_.begin(), hits_.begin() + static_cast<std::ptrdiff_t>(first_));
  ready_end_ -= first_;
  sorted_end_ -= first_;
  first_ = 0;
}

std::int64_t HitQueue::last_time() {
  sort();
  return hits_.empty() ? known_until_ : hits_.back().time;
}

void HitQueue::drop_latest(std::size_t count) {
  sort();
  hits_.resize(hits_.size() - count);
  sorted_end_ = hits_.size();
}

}  // namespace wakeline
