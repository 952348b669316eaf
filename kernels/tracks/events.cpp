#include "kernels/tracks/events.hpp"

#include <algorithm>
#include <limits>

#include "common/compute/threads.hpp"

namespace wakeline::tracks {
namespace {

/// So many tracks are worth a thread.
constexpr std::size_t part_tracks = 4096;

/// The tracks of one event, as sums from which their mean time and its χ² follow.
class TimeSums {
 public:
  explicit TimeSums(double origin_ns) : origin_ns_(origin_ns) {}

  void add(const TimedTrack& timed, float slack_ns) {
    constexpr double min_variance_ns2 = 0.01;
    const double weight = 1 / (square(timed.sigma_ns) + square(slack_ns / 3) + min_variance_ns2);
    const double time_ns = timed.t0_ns - origin_ns_;
    weight_ += weight;
    sum_ += weight * time_ns;
    squares_ += weight * time_ns * time_ns;
  }
  double mean_ns() const { return origin_ns_ + sum_ / weight_; }
  float sigma_ns() const { return static_cast<float>(1 / std::sqrt(weight_)); }
  double chi2() const { return squares_ - sum_ * sum_ / weight_; }

 private:
  double origin_ns_;
  double weight_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

/// The best way to divide the tracks up to some one into events.
struct Division {
  double cost;
  std::size_t last_event;  ///< The first track of its last event.
};

/// Divides tracks into the events that have the least χ², with a cost for each event, by dynamic programming.
void divide(std::span<const TimedTrack> tracks, float slack_ns, std::vector<Division>& best,
            std::vector<Event>& events) {
  // Two tracks are one event within 3.2 deviations of their difference.
  constexpr double event_cost = 10;
  best.assign(1, {0, 0});
  for (std::size_t end = 1; end <= tracks.size(); ++end) {
    Division choice{std::numeric_limits<double>::max(), end - 1};
    TimeSums sums(tracks[end - 1].t0_ns);
    for (std::size_t first = end; first-- > 0;) {
      sums.add(tracks[first], slack_ns);
      const double cost = best[first].cost + sums.chi2();
      // A still longer event costs at least this much, less one event.
      if (cost > choice.cost + event_cost) break;
      if (cost < choice.cost) choice = {cost, first};
    }
    best.push_back({choice.cost + event_cost, choice.last_event});
  }
  const auto before = std::ssize(events);
  for (std::size_t end = tracks.size(); end > 0; end = best[end].last_event) {
    const std::span own = tracks.first(end).subspan(best[end].last_event);
    TimeSums sums(own[0].t0_ns);
    for (const TimedTrack& timed : own) sums.add(timed, slack_ns);
    events.push_back({sums.mean_ns(), sums.sigma_ns(), own});
  }
  std::reverse(events.begin() + before, events.end());
}

void group_by_time(std::span<TimedTrack> tracks, float slack_ns, float max_gap_ns, std::vector<Event>& events) {
  // An insertion sort is quick here, because the slices are in order and no track has far to go.
  for (auto next = tracks.begin(); next != tracks.end(); ++next) {
    for (auto position = next; position != tracks.begin() && position->t0_ns < position[-1].t0_ns; --position)
      std::iter_swap(position, position - 1);
  }
  std::vector<Division> divisions;
  for (std::size_t first = 0, end = 1; end <= tracks.size(); ++end) {
    if (end < tracks.size() && tracks[end].t0_ns - tracks[end - 1].t0_ns < max_gap_ns) continue;
    divide(tracks.first(end).subspan(first), slack_ns, divisions, events);
    first = end;
  }
}

}  // namespace

void EventBuilder::take(std::span<const Track> tracks) {
  tracks_.resize(tracks.size());
  events_.clear();
  in_runs(tracks.size(), part_tracks, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const Track& track = tracks[i];
      tracks_[i] = {track.time_ns + static_cast<double>(std::isfinite(track.t0_ns) ? track.t0_ns : 0), &track,
                    track.t0_sigma_ns, track.hits};
    }
  });
}

void EventBuilder::drop_beyond(const Cut& cut, bool before, int reach_ns) {
  const auto is_disputed = [&](const TimedTrack& timed) {
    return timed.track->slice == cut.slice - 1 || timed.track->slice == cut.slice;
  };
  // Times count from the cut, and are summed from the track's own parts, so that both sides round alike.
  const auto time_of = [&](const TimedTrack& timed) {
    return static_cast<float>(timed.track->time_ns - cut.time_ns) + timed.track->t0_ns;
  };
  std::vector<float> times{-static_cast<float>(reach_ns), 0};
  for (const TimedTrack& timed : tracks_) {
    if (is_disputed(timed) && time_of(timed) > times[0] && time_of(timed) < 0) times.push_back(time_of(timed));
  }
  std::ranges::sort(times);
  std::size_t widest = 1;
  for (std::size_t i = 2; i < times.size(); ++i)
    widest = times[i] - times[i - 1] > times[widest] - times[widest - 1] ? i : widest;
  const float border = (times[widest - 1] + times[widest]) / 2;
  std::erase_if(tracks_, [&](const TimedTrack& timed) {
    return before == (is_disputed(timed) ? time_of(timed) < border : timed.track->slice < cut.slice);
  });
}

void EventBuilder::keep_own(std::span<const std::int32_t> times_ns, std::span<const std::int32_t> starts,
                            int slices_before, int slices_after, int reach_ns) {
  const auto cut_at = [&](int slice) { return Cut{slice, times_ns[starts[slice]]}; };
  if (slices_before > 0) drop_beyond(cut_at(slices_before), true, reach_ns);
  if (slices_after > 0) drop_beyond(cut_at(static_cast<int>(starts.size()) - slices_after), false, reach_ns);
}

/// Lists the indices at which parts begin and end. Each part's tracks are over `gap_ns` later than all before them.
void EventBuilder::find_parts(double gap_ns) {
  earliest_from_.resize(tracks_.size());
  double earliest = std::numeric_limits<double>::max();
  for (std::size_t i = tracks_.size(); i-- > 0;) earliest_from_[i] = earliest = std::min(earliest, tracks_[i].t0_ns);
  part_starts_.assign(1, 0);
  double latest = std::numeric_limits<double>::lowest();
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    if (i >= part_starts_.back() + part_tracks && earliest_from_[i] > latest + gap_ns) part_starts_.push_back(i);
    latest = std::max(latest, tracks_[i].t0_ns);
  }
  part_starts_.push_back(tracks_.size());
}

std::span<const Event> EventBuilder::by_time(float slack_ns, int reach_ns) {
  // No event has such a gap, and one at least as wide is all but certain at each cut.
  const float max_gap_ns = static_cast<float>(reach_ns) / 8 + slack_ns;
  find_parts(max_gap_ns + 1);
  parts_.resize(part_starts_.size() - 1);
  on_few_threads(parts_.size(), [&](std::size_t part) {
    // The vectors lie side by side, so a thread that grew one in place would keep taking its neighbours' cache line.
    std::vector<Event> events = std::move(parts_[part]);
    events.clear();
    group_by_time(std::span(tracks_).first(part_starts_[part + 1]).subspan(part_starts_[part]), slack_ns, max_gap_ns,
                  events);
    parts_[part] = std::move(events);
  });
  for (const std::vector<Event>& part : parts_) events_.insert(events_.end(), part.begin(), part.end());
  return events_;
}

std::span<const Event> EventBuilder::by_slice() {
  for (TimedTrack& timed : tracks_) {
    timed.t0_ns = timed.track->time_ns;
    if (events_.empty() || events_.back().tracks[0].track->slice != timed.track->slice)
      events_.push_back({timed.t0_ns, 0, {&timed, 0}});
    events_.back().tracks = {events_.back().tracks.data(), events_.back().tracks.size() + 1};
  }
  return events_;
}

}  // namespace wakeline::tracks
