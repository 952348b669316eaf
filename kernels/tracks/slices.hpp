#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

namespace wakeline::tracks {

/// The most hits of one slice.
inline constexpr int most_slice_hits = 8192;

/// A run of hits in which one team looks for seeds: an event, or a stretch of a stream.
///
/// A track may take hits from the slices next to its own. So the slices take turns: those of round 0 are searched
/// first, all at once, then those between them, with the hits that are left. No hit is on two tracks, and no track is
/// found twice.
struct Slice {
  std::int32_t hits;
  std::int32_t round;
};

/// The round of hits that come too thick for any slice. They must not be given to a Finder.
inline constexpr std::int32_t flooded = -1;

/// Cuts a stream, in the order of time, into slices. The cuts depend only on the differences between times.
class Slicer {
 public:
  /// `reach` is the longest time between two hits of a track. With 0, and event numbers for times, each event is a
  /// slice.
  explicit Slicer(std::int64_t reach) : reach_(reach) {}

  /// The slice at the front of `count` hits, if it is certain when no more will come before the time `known_until`.
  template <class Time>
  std::optional<Slice> next(int count, const Time& time_of, std::int64_t known_until) {
    if (count == 0) return std::nullopt;
    if (time_of(0) <= blind_until_) {
      int blind = 1;
      while (blind < count && time_of(blind) <= blind_until_) ++blind;
      return Slice{blind, flooded};
    }
    const int end = std::min(count, most_slice_hits);
    const auto gap = [&](int i) { return (i < count ? time_of(i) : known_until) - time_of(i - 1); };
    int i = 1;
    // Eight hits within reach of the one before them have no pause among them.
    for (const int until = std::min(end, least_hits); i < until && gap(i) <= reach_;)
      i += i + 8 <= until && time_of(i + 7) - time_of(i - 1) <= reach_ ? 8 : 1;
    // The slices on either side of this one must not reach the same hit.
    while (i < end && gap(i) <= reach_ && (time_of(i) <= time_of(0) + 2 * reach_ || gap(i) == 0)) ++i;
    int cut = 0;
    std::int64_t widest = 0;
    const int last_choice = i + least_hits;
    for (const int until = std::min(end, last_choice + 1); i < until && widest <= reach_; ++i) {
      const std::int64_t here = time_of(i) - time_of(i - 1);
      cut = here > widest ? i : cut;
      widest = std::max(widest, here);
    }
    if (widest > reach_ || i > last_choice) return take(cut, widest > reach_);
    if (gap(end) > reach_) return take(end, true);
    if (end < most_slice_hits) return std::nullopt;
    if (cut != 0) return take(cut, false);
    blind_until_ = time_of(end - 1) + reach_;
    paused_ = true;
    return Slice{end, flooded};
  }

  /// Whether the last slice is out of reach of the next.
  bool at_pause() const { return paused_; }

 private:
  static constexpr int least_hits = 128;

  Slice take(int hits, bool pause) {
    round_ = paused_ ? 0 : 1 - round_;
    paused_ = pause;
    return {hits, round_};
  }

  std::int64_t reach_;
  std::int64_t blind_until_ = std::numeric_limits<std::int64_t>::min();
  std::int32_t round_ = 0;
  bool paused_ = true;
};

}  // namespace wakeline::tracks
