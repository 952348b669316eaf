#pragma once

#include <memory>
#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/tracks/drift.hpp"
#include "kernels/tracks/geometry.hpp"
#include "kernels/tracks/slices.hpp"

namespace wakeline::tracks {

enum class Method : std::uint8_t { combined, triplet, line_hough, circle_hough };

struct FinderSettings {
  Method method = Method::combined;
  float field_tesla = 2;  ///< Along +z.
  float resolution_cm = 0.015F;
  float scattering = 1;  ///< The material's effect, relative to PANDA's.
  int least_tubes = 6;
  bool use_isochrones = true;  ///< Without, the triplet finder fits the wires alone.
};

inline constexpr std::uint16_t no_tube = most_tubes;

struct Point {
  float x_cm, y_cm, z_cm;
};

/// Hits in the order of their times, in the back end's memory.
struct Hits {
  std::span<const std::int32_t> times_ns;  ///< From any start. With isochrones they only tell the events apart.
  std::span<const std::uint16_t> tubes;    ///< Places in the geometry, or `no_tube` for a point.
  std::span<const float> isochrones_cm;    ///< Empty for a stream.
  std::span<const Point> points;           ///< Empty, or one for each hit.
};

struct Track {
  enum Flag : std::uint8_t {
    primary = 1,  ///< It fits the interaction point, which is then its start and part of its fit.
    looper = 2,   ///< It was joined from several arcs. The fit is that of the first.
    rough = 4,    ///< The fit is to the wires alone, because the isochrones fit no circle.
  };

  std::int32_t time_ns;  ///< With `t0_ns`, the event's time, counted as the hits' times are.
  float t0_ns;
  float t0_sigma_ns;
  float x_cm, y_cm, z_cm;  ///< Its start: the point nearest the axis for a primary, or else the first hit.
  float phi_rad;
  float phi_sigma_rad;
  float curvature_per_cm;  ///< Positive for a turn to the left.
  float curvature_sigma_per_cm;
  float dip;  ///< dz for each centimetre of arc. This and z are NaN if no skewed tube or point tells them.
  float dip_sigma;
  float length_cm;  ///< Of the fitted arc, from the start.
  float chi2;
  std::int32_t freedom;
  std::uint32_t flags;
  std::uint32_t first_hit;  ///< Its place among the Members.
  std::uint32_t hits;
  std::int32_t slice;
};

/// One hit of a track.
struct Member {
  std::uint32_t bits;

  /// Its place among the Hits.
  std::uint32_t index() const { return bits >> 2; }
  /// 1 if the wire is on the track's left, −1 if on its right, and 0 for a hit that is not in the fit.
  int side() const { return static_cast<int>(bits & 3) - 1; }
};

/// Valid until the finder's next start.
struct Found {
  std::span<const Track> tracks;
  std::span<const Member> members;
};

/// The longest time between two hits of a track.
inline int reach_ns(const DriftTable& drift) { return drift.longest_ns() + drift.longest_ns() / 8 + 1; }

/// Finds and fits the tracks of any number of slices at once, with one team of threads for each slice.
class Finder {
 public:
  Finder(Backend backend, const Geometry& geometry, const DriftTable& drift, const FinderSettings& settings);
  ~Finder();

  /// `slices` and `host_times_ns`, the same times again, are in the host's memory.
  /// Throws std::invalid_argument if the slices are not those of a Slicer. There must be a hit.
  void start(const Hits& hits, std::span<const Slice> slices, std::span<const std::int32_t> host_times_ns,
             Stream& stream);
  /// Waits for the search. The tracks are in the order of their slices.
  Found finish(Stream& stream);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wakeline::tracks
