#pragma once

#include <array>

#include "kernels/tracks/finder/search/slice_ranges.hpp"

/// What a team knows while it searches one slice for circles through the beam.
namespace wakeline::tracks {

/// In a tube that a curler has fired more often than this, some isochrone fits any circle. It stays out of the fits.
inline constexpr int max_on_tube = 2;

/// A straight line of z against the length of arc along a circle.
struct SzFit {
  float z_cm;  ///< The z at the circle's point.
  float slope;
  int hits;  ///< With no hits, nothing is known of z.

  WAKELINE_HOST_DEVICE float at(float arc_cm) const { return z_cm + slope * arc_cm; }
};

struct HitRange {
  int first;
  int end;
};

/// Hits that fit one circle. A track is one arc, or several that have been joined.
struct Arc {
  Circle circle;
  float first_cm;  ///< The arc runs from `first_cm` to `last_cm`, along the circle from its point.
  float last_cm;
  std::int32_t time_ns;  ///< The seed's time, from which `t0_ns` counts.
  float t0_ns;
  float t0_sigma_ns;
  SzFit dip;
  int axial;      ///< The number of hits in the circle's fit.
  int leader;     ///< The slot of the arc that stands for its track.
  HitRange near;  ///< The hits in reach of its seed.
  /// These are parts of its slice's list of hits, with its axial tubes and its skewed ones.
  HitRange axial_hits;
  HitRange stereo_hits;
  bool primary;
  bool rough;
};

/// The hits near a circle, in order along it.
struct Road {
  static constexpr int capacity = 96;
  template <class T>
  using Column = std::array<T, capacity>;

  Column<float> x, y;
  Column<float> time;  ///< In a stream this is the time since the seed. In an event it is the isochrone.
  Column<float> isochrone;
  Column<float> along;
  Column<int> hit;
  Column<std::int8_t> side;  ///< The side is 0 for a hit that does not fit.
  Column<bool> is_point;
  Column<float> weight;  ///< The hits of one tube share a weight of 1.
  Column<int> unsorted;
  Column<float> key;
  Column<std::uint8_t> fitting;

  WAKELINE_HOST_DEVICE Vec2 position(int i) const { return {x[i], y[i]}; }
};

/// A skewed wire where it crosses a circle, or a point.
struct StereoHit {
  float z_cm;
  float distance_cm;
  float distance_per_z;
  float along_cm;
  float along_per_z;
  float isochrone_cm;
  float sigma_cm;
  int hit;
};

inline constexpr int max_stereo_hits = 64;
inline constexpr int hough_angles = 256;
inline constexpr int hough_offsets = 8;

/// A team's own memory: shared memory on the GPU.
struct Scratch {
  Road road;
  union {
    std::array<StereoHit, max_stereo_hits> stereo_hits;
    std::array<std::uint32_t, hough_angles * hough_offsets / 4> votes;  ///< A byte for each bin.
    std::array<std::uint32_t, max_rows> sectors_by_row;
  };
};

struct ArcCounts {
  std::int32_t arcs;
  std::int32_t listed_hits;
};

/// All that the teams of one bunch share.
struct CircleView : FinderView {
  const Row* rows;
  const Acceptance* acceptance;

  std::int32_t* arc_owners;  ///< The slots in these codes are those of arcs.
  std::uint8_t* tried;
  Vec2* virtual_hits;
  Arc* arcs;
  /// Each slice lists the hits of its arcs, counted from the first in its reach. It has room for both rounds.
  std::uint16_t* arc_hits;
  ArcCounts* arc_counts;
};

struct SliceSearch {
  const CircleView& view;
  SliceRange range;
  Scratch& scratch;
  HitRange near;  ///< The hits in reach of the current seed.
  int road_size;
  int arc_count;
  int listed_hits;

  /// Fetches a hit in one load. Left to itself, the compiler fetches each member when a test needs it, and the waits
  /// add up.
  WAKELINE_HOST_DEVICE Hit whole_hit(int index) const {
#ifdef __CUDA_ARCH__
    return __builtin_bit_cast(Hit, __ldg(reinterpret_cast<const int4*>(view.hits + index)));
#else
    return view.hits[index];
#endif
  }
  WAKELINE_HOST_DEVICE bool is_stream() const { return view.is_stream(); }
  WAKELINE_HOST_DEVICE bool is_free(int hit) const { return view.arc_owners[hit] == unowned; }
  WAKELINE_HOST_DEVICE float pitch_cm() const { return view.pitch_cm(); }
  WAKELINE_HOST_DEVICE float radius_cm() const { return view.radius_cm(); }
  WAKELINE_HOST_DEVICE float drift_ns() const { return view.drift_ns(); }
  WAKELINE_HOST_DEVICE Arc& arc(int slot) const { return view.arcs[range.first_arc + slot]; }
  WAKELINE_HOST_DEVICE const Wire& wire(const Hit& hit) const { return view.wires[hit.tube]; }

  WAKELINE_HOST_DEVICE std::uint16_t* hit_list() const {
    return view.arc_hits + static_cast<std::size_t>(range.round) * view.hit_count + range.first;
  }
  /// Adds to the list the tubes among `hit_of(i)`, for each i below `count`. A negative hit stands for none.
  template <class HitOf>
  WAKELINE_HOST_DEVICE HitRange list_hits(int count, HitOf hit_of) {
    const int first = listed_hits;
    int hit = 0;
    listed_hits += Team::select(
        0, count, count,
        [&](int i) {
          hit = hit_of(i);
          return hit >= 0 && (view.points == nullptr || view.hits[hit].kind != HitKind::point);
        },
        [&](int /*i*/, int position) { hit_list()[first + position] = static_cast<std::uint16_t>(hit - range.first); });
    return {first, listed_hits};
  }
  /// Appends a part of the list to the road's `hit`, as far as there is room.
  WAKELINE_HOST_DEVICE void add_to_road(HitRange part) {
    const int room = Road::capacity - road_size;
    const int count = std::min(part.end - part.first, room);
    Team::each(0, count, [&](int i) { scratch.road.hit[road_size + i] = range.first + hit_list()[part.first + i]; });
    road_size += count;
  }

  WAKELINE_HOST_DEVICE float time_of(const Hit& hit, const Arc& arc) const {
    return is_stream() ? static_cast<float>(hit.time - arc.time_ns) : static_cast<float>(hit.time) * isochrone_unit_cm;
  }
  WAKELINE_HOST_DEVICE float isochrone_cm(float time, float t0_ns) const {
    return is_stream() ? view.drift.isochrone_cm(time - t0_ns) : time;
  }
  /// Whether a hit can be of the arc's event.
  WAKELINE_HOST_DEVICE bool in_time(const Hit& hit, const Arc& arc) const {
    const float slack = drift_ns() / 12 + 2 * arc.t0_sigma_ns;
    const float drifted = time_of(hit, arc) - arc.t0_ns;
    return !is_stream() || (drifted > -slack && drifted < slack + (hit.kind == HitKind::point ? 0 : drift_ns()));
  }

  /// The reciprocal of the transverse momentum in GeV/c, as far as it tells of scattering.
  WAKELINE_HOST_DEVICE float scattering_scale(float curvature) const {
    const float tesla = std::fabs(view.settings.field_tesla);
    return view.settings.scattering * (tesla > 0 ? std::fabs(curvature) / (gev_per_tesla_cm * tesla) : 1);
  }
  /// By how much a hit strays from its circle: the tube's resolution, and scattering and energy loss.
  WAKELINE_HOST_DEVICE float sigma_cm(float curvature) const {
    const float bent = std::fmin(0.0015F * scattering_scale(curvature), 0.1F * radius_cm());
    return std::sqrt(square(view.settings.resolution_cm) + square(bent));
  }
  /// By how much a primary's circle misses the axis.
  WAKELINE_HOST_DEVICE float vertex_sigma_cm(float curvature) const {
    const float soft = std::fmin(scattering_scale(curvature), 12.F);
    const Beam& beam = view.settings.beam;
    return beam.size_cm + length(beam.position) + soft * (0.01F + 0.003F * soft);
  }

  /// Returns the first hit of the slice's range that is not before a time. Each thread looks at the end of one part.
  WAKELINE_HOST_DEVICE int first_from(std::int32_t time_ns) const {
    HitRange left{range.first, range.end};
    WAKELINE_ROLLED
    while (left.first < left.end) {
      const int part = (left.end - left.first) / (Team::size + 1) + 1;
      const int last = left.first + (Team::lane() + 1) * part - 1;
      const int earlier = Team::popcount(Team::ballot(last < left.end && view.hits[last].time < time_ns));
      left.first += earlier * part;
      left.end = std::min(left.end, left.first + part - 1);
    }
    return left.first;
  }
  WAKELINE_HOST_DEVICE HitRange range_around(const Hit& seed) const {
    if (!is_stream()) return {range.first, range.end};
    return {first_from(seed.time - view.reach_ns), first_from(seed.time + view.reach_ns + 1)};
  }
};

/// Bits that look random, for drawing hypotheses.
WAKELINE_HOST_DEVICE std::uint32_t hash_bits(std::uint32_t value) {
  value = (value + 1) * 0x9E3779B1U;
  value = (value ^ (value >> 15)) * 0x85EBCA6BU;
  return value ^ (value >> 13);
}

}  // namespace wakeline::tracks
