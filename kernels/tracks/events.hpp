#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "kernels/tracks/finder/finder.hpp"

namespace wakeline::tracks {

/// A track's momentum in GeV/c. What is not known is NaN, or 0 for the charge.
struct Momentum {
  int charge;
  float pt, pt_sigma;
  float pz, pz_sigma;
};

inline Momentum momentum_of(const Track& track, float field_tesla) {
  if (field_tesla == 0) return {0, NAN, NAN, NAN, NAN};
  const float curvature = std::fmax(std::fabs(track.curvature_per_cm), 1e-7F);
  const float pt = gev_per_tesla_cm * std::fabs(field_tesla) / curvature;
  const float pt_sigma = pt * track.curvature_sigma_per_cm / curvature;
  const int charge = track.curvature_per_cm * field_tesla > 0 ? -1 : 1;
  return {(track.flags & Track::unsigned_charge) != 0 ? 0 : charge, pt, pt_sigma, pt * track.dip,
          std::sqrt(square(pt * track.dip_sigma) + square(pt_sigma * track.dip))};
}

/// A track with its event's time, counted as the hits' times are.
struct TimedTrack {
  double t0_ns;
  const Track* track;
  /// This and `hits` are copies, since the track has long left the cache when they are needed.
  float sigma_ns;
  std::uint32_t hits;
};

struct Event {
  double t0_ns;
  float sigma_ns;
  std::span<const TimedTrack> tracks;

  /// A half rounds upward, wherever the bunch's times start.
  double whole_t0_ns() const { return std::floor(t0_ns + 0.5); }
};

/// A cut in a stream, which the bunches on both sides of it have searched for three slices either way.
struct Cut {
  int slice;  ///< The first slice after the cut.
  std::int32_t time_ns;
};

/// Sorts a bunch's tracks into events.
class EventBuilder {
 public:
  /// Starts on the tracks of a bunch.
  void take(std::span<const Track> tracks);

  /// Keeps the tracks that a bunch reports, whose first `slices_before` slices and last `slices_after` belong to the
  /// bunches beside it. `starts` has the index of each slice's first hit among the times.
  void keep_own(std::span<const std::int32_t> times_ns, std::span<const std::int32_t> starts, int slices_before,
                int slices_after, int reach_ns);

  /// Joins tracks whose times agree within their errors. Their true times may differ by up to `slack_ns`. Valid until
  /// the next `take`.
  std::span<const Event> by_time(float slack_ns, int reach_ns);
  std::span<const Event> by_slice();

 private:
  /// Drops what the bunch on the other side of a cut reports. Both find the same tracks in the two slices at the cut,
  /// and share them out where their times leave the widest gap, so that no event is split.
  void drop_beyond(const Cut& cut, bool before, int reach_ns);
  void find_parts(double gap_ns);

  std::vector<TimedTrack> tracks_;
  std::vector<Event> events_;  ///< Their tracks follow each other in `tracks_`.
  std::vector<double> earliest_from_;
  std::vector<std::size_t> part_starts_;
  std::vector<std::vector<Event>> parts_;
};

}  // namespace wakeline::tracks
