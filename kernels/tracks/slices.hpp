#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>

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
    // The slices on either side of this one must not reach the same hit.
    const std::int64_t earliest_cut = reach_ == 0 ? time_of(0) : time_of(0) + 2 * reach_;
    int cut = 0;
    int last_choice = count;
    std::int64_t widest = 0;
    for (int i = 1; i <= count; ++i) {
      const std::int64_t gap = (i < count ? time_of(i) : known_until) - time_of(i - 1);
      if (gap > reach_) return take(i, true);
      if (i == most_slice_hits && cut != 0) return take(cut, false);
      if (i == most_slice_hits) {
        blind_until_ = time_of(i - 1) + reach_;
        paused_ = true;
        return Slice{i, flooded};
      }
      if (i < least_hits || i == count || time_of(i) <= earliest_cut) continue;
      if (cut == 0) last_choice = i + least_hits;
      if (gap > widest) std::tie(cut, widest) = std::pair{i, gap};
      if (cut != 0 && i >= last_choice) return take(cut, false);
    }
    return std::nullopt;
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
