#include "services/image/input/grid_choice.hpp"

#include "services/payloads/grid.hpp"

namespace wakeline::image {
namespace {

using geometry::Vec3;
using imaging::CompressedPulse;

/// So many pulses, spread evenly over the collection, stand for all of it.
constexpr std::int64_t max_sampled_pulses = 64;
constexpr std::int64_t max_dwell_pulses = 1 << 14;

/// The grid has at least this many pixels for each cell of resolution at the scene's middle.
constexpr double min_oversampling = 1.5;

/// A track resolves what is near it more finely. A lattice of so many points a side stands for the scene, and each of
/// them gets this many pixels for a cell, if the whole scene still fits the grid.
constexpr int probes_per_side = 5;
constexpr double min_near_oversampling = 1.2;

/// A track that keeps within this fraction of its length from a line is no loop, even if it ends where it began.
constexpr double max_thin_width = 0.25;

/// Without a beam, the grid reaches up to 45° ahead of a track's ends, where the resolution has halved.
constexpr double max_squint_sine = 0.707;

/// Finds what a sample of the pulses sees of a plane.
class Coverage {
 public:
  Coverage(const Collection& collection, double height_m) : first_(collection.reader_of(0)), height_m_(height_m) {
    const std::int64_t count = std::min<std::int64_t>(collection.size(), max_sampled_pulses);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t number = (collection.size() - 1) * i / std::max<std::int64_t>(1, count - 1);
      const PulseReader& reader = collection.reader_of(number);
      const imaging::RangeAxis axis(reader.signal, 1);
      sampled_.push_back({axis.compressed(collection.pulse(number)), axis.segments, illumination_of(reader.info)});
    }
    find_course();
    // Beyond this angle, the phase changes by over half a turn from pulse to pulse, and a point has ghosts.
    const double step_m = course_.travel_m / static_cast<double>(collection.size());
    const double sine =
        std::min(max_squint_sine, first_.signal.wave_speed_mps / (4 * step_m * top_hz(collection.pulse(0))));
    squint_tangent_ = sine / std::sqrt(1 - sine * sine);
  }

  geometry::Box scene() const {
    if (!first_.scene.empty()) return first_.scene;
    geometry::Box square = has_beam() ? geometry::Box{} : square_at_origin();
    if (square.empty()) return footprint();
    // A track that goes round the origin, or looks at it from afar, has it for the scene's middle. A rail in a room
    // need not.
    const double nearest_m = std::ranges::min(sampled_ | std::views::transform([](const SampledPulse& sampled) {
                                                return length(sampled.pulse.antennas.tx);
                                              }));
    if (course_.is_closed || nearest_m > window_m() || first_.looks_at_origin) return square;
    const geometry::Box seen = footprint();
    return seen.empty() ? square : square.cover(seen.low).cover(seen.high);
  }

  /// Returns the most cycles a metre by which the echoes of a point differ, over the band and the aperture.
  double spatial_bandwidth(const Vec3& position, const imaging::Pulse& pulse) const {
    geometry::Box slopes;
    double steepest = 0.2;
    for (const imaging::Antennas& antennas : aperture_of(position)) {
      const Vec3 slope = unit(position - antennas.tx) + unit(position - antennas.rx);
      slopes.cover(slope);
      steepest = std::max(steepest, std::hypot(slope.x, slope.y));
    }
    double turning = std::max(slopes.size().x, slopes.size().y);
    const v1::Pulses& info = first_.info;
    const double width_rad = info.beam_along_width_rad() > 0 ? info.beam_along_width_rad() : info.beam_width_rad();
    if (width_rad > 0) turning = std::min(turning, 2 * width_rad);
    return std::max(band_hz(pulse) * steepest, top_hz(pulse) * turning) / first_.signal.wave_speed_mps;
  }

  double max_spatial_bandwidth(const geometry::Box& scene, const imaging::Pulse& pulse) const {
    double max_bandwidth = 0;
    for (int row = 0; row < probes_per_side; ++row) {
      for (int column = 0; column < probes_per_side; ++column) {
        const Vec3 position{std::lerp(scene.low.x, scene.high.x, (column + 0.5) / probes_per_side),
                            std::lerp(scene.low.y, scene.high.y, (row + 0.5) / probes_per_side), height_m_};
        if (fraction_seeing(position.x, position.y, 0) > 0)
          max_bandwidth = std::max(max_bandwidth, spatial_bandwidth(position, pulse));
      }
    }
    return max_bandwidth;
  }

  double turn_rad(const Vec3& position) const {
    double last_rad = 0;
    geometry::Box azimuths;
    for (const SampledPulse& sampled : sampled_) {
      last_rad = azimuth_rad(sampled.pulse.antennas, position, last_rad);
      azimuths.cover({last_rad, 0, 0});
    }
    return azimuths.empty() ? 0 : azimuths.size().x;
  }

  bool looks_from_aside(const Vec3& position) const {
    const Vec3 sight = position - course_.start;
    return course_.is_thin || max_thin_width * std::hypot(sight.x, sight.y) > course_.length_m;
  }

 private:
  struct SampledPulse {
    CompressedPulse pulse;
    int segments;
    imaging::Illumination illumination;
  };

  /// The line that the antennas follow, once or to and fro.
  struct Course {
    Vec3 start;
    Vec3 end;
    Vec3 middle;  ///< It is the position farthest from that line.
    double travel_m = 0;
    /// The track ends nearer to its start than its middle is, as after two thirds of a circle.
    bool is_closed = false;
    bool is_thin = false;
    double length_m = 0;  ///< The largest distance over the ground between two positions.
  };

  double band_hz(const imaging::Pulse& pulse) const {
    if (first_.signal.domain == imaging::Domain::frequency) return first_.signal.samples * pulse.step;
    const auto [low, high] = first_.signal.band();
    return (high - low) / pulse.step;
  }

  double top_hz(const imaging::Pulse& pulse) const {
    if (first_.signal.domain == imaging::Domain::frequency) return pulse.first + band_hz(pulse);
    return std::abs(pulse.reference + first_.signal.band()[1] / pulse.step);
  }

  void find_course() {
    std::vector<Vec3> track;
    for (const SampledPulse& sampled : sampled_) {
      if (!track.empty()) course_.travel_m += length(sampled.pulse.antennas.tx - track.back());
      track.push_back(sampled.pulse.antennas.tx);
    }
    const auto level = [](const Vec3& offset) { return Vec3{offset.x, offset.y, 0}; };
    const auto farthest_from = [&](const Vec3& from) {
      return std::ranges::max(track, {}, [&](const Vec3& own) { return length(level(own - from)); });
    };
    Vec3 end = farthest_from(track[0]);
    Vec3 start = farthest_from(end);
    const Vec3 line = level(end - start);
    const auto aside = [&](const Vec3& own) { return std::abs(cross(line, own - start).z); };
    const Vec3 widest = std::ranges::max(track, {}, aside);
    if (aside(widest) < max_thin_width * dot(line, line)) {
      // The first pass says which side is the right.
      const auto moved = std::ranges::find_if(
          track, [&](const Vec3& own) { return std::abs(dot(own - track[0], line)) > dot(line, line) / 8; });
      if (dot(*moved - track[0], line) < 0) std::swap(start, end);
      course_ = {start, end, widest, course_.travel_m, false, true};
    } else {
      const Vec3 middle = track[track.size() / 2];
      course_ = {track[0], track.back(), middle, course_.travel_m,
                 length(track.back() - track[0]) < length(middle - track[0])};
    }
    course_.length_m = length(line);
  }

  /// A dwell may be shorter than the step between the sampled pulses, so its own are sampled more closely.
  std::vector<imaging::Antennas> aperture_of(const Vec3& position) const {
    std::vector<imaging::Antennas> aperture;
    const imaging::Beam beam = sampled_[0].illumination.near(position);
    const std::int64_t count = beam.has_dwell() ? first_.size() : 0;
    for (std::int64_t index = 0; index < count; index += count / max_dwell_pulses + 1) {
      if (beam.depth_m(position, first_.pulse(index).antennas) >= 0) aperture.push_back(first_.pulse(index).antennas);
    }
    if (aperture.size() > 1) return aperture;
    for (const SampledPulse& sampled : sampled_) aperture.push_back(sampled.pulse.antennas);
    return aperture;
  }

  bool has_beam() const { return sampled_[0].illumination.beam.exists(); }
  double window_m() const { return sampled_[0].segments / sampled_[0].pulse.segments_per_m; }

  double fraction_seeing(double x, double y, double radius_m) const {
    const auto sees = [&](const SampledPulse& sampled) {
      return may_see(sampled.pulse, sampled.segments, sampled.illumination.near({x, y, height_m_}),
                     {{x, y, height_m_}, radius_m});
    };
    return static_cast<double>(std::ranges::count_if(sampled_, sees)) / static_cast<double>(sampled_.size());
  }

  /// For a spotlight or a turntable, this finds the largest square that nearly all pulses see, and that keeps clear of
  /// the antennas.
  geometry::Box square_at_origin() const {
    double half_m = window_m();
    for (const SampledPulse& sampled : sampled_)
      half_m = std::min(half_m, std::hypot(sampled.pulse.antennas.tx.x, sampled.pulse.antennas.tx.y) / 3);
    while (half_m > window_m() / 24) {
      const auto is_seen = [&](int corner) {
        return fraction_seeing(corner % 2 == 0 ? half_m : -half_m, corner < 2 ? half_m : -half_m, 0) >= 0.9;
      };
      if (std::ranges::all_of(std::array{0, 1, 2, 3}, is_seen)) return geometry::Box{}.cover({}, half_m);
      half_m *= 0.95;
    }
    return {};
  }

  /// With no beam a track sees all round. This keeps what is beside it, on the inside of an arc, and else on its
  /// right unless the origin is near on its left.
  bool is_abeam(const Vec3& position, double margin_m) const {
    const Vec3 start = course_.start;
    const Vec3 track = course_.end - start;
    if (has_beam() || course_.is_closed || std::hypot(track.x, track.y) == 0) return true;
    const Vec3 starboard = unit(cross(track, {0, 0, 1}));
    const double origin_m = dot(starboard, start);
    const double reach_m = sampled_[0].pulse.first_m + window_m();
    const double bulge_m = dot(course_.middle - start, starboard);
    const bool is_arc = std::abs(bulge_m) > 0.05 * length(track);
    const bool looks_left = is_arc ? bulge_m > 0 : origin_m > 1e-6 * reach_m && length(start) < 4 * reach_m;
    const Vec3 right = starboard * (looks_left ? -1 : 1);
    const double ahead_m = dot(position - start, unit(track));
    const double out_m = dot(position - start, right);
    // A track that is short for its range, such as a rail, sees a sector.
    const double beyond_m = margin_m + std::max(0.0, out_m * squint_tangent_ - length(track) / 2);
    return out_m > -margin_m - (is_arc ? std::abs(bulge_m) / 2 : 0) && ahead_m > -beyond_m &&
           ahead_m < length(track) + beyond_m;
  }

  /// Closes in on the cells that are seen by at least half as many pulses as the best cell is, or a quarter with a
  /// beam.
  geometry::Box footprint() const {
    constexpr int cells = 48;
    // A circle of this radius, in sides, holds a whole cell.
    constexpr double cell_radius = 0.71;
    geometry::Box extent;
    for (const SampledPulse& sampled : sampled_)
      extent.cover(sampled.pulse.antennas.rx, sampled.pulse.first_m + sampled.segments / sampled.pulse.segments_per_m);
    for (int round = 0; round < 4 && !extent.empty(); ++round) {
      const double step_m = std::max(extent.size().x, extent.size().y) / cells;
      std::vector<std::pair<double, Vec3>> fractions;
      for (int i = 0; i < cells * cells; ++i) {
        const int row = i / cells;
        const Vec3 position{extent.low.x + (i % cells + 0.5) * step_m, extent.low.y + (row + 0.5) * step_m, height_m_};
        fractions.emplace_back(
            is_abeam(position, step_m) ? fraction_seeing(position.x, position.y, cell_radius * step_m) : 0, position);
      }
      const double best = std::ranges::max(fractions | std::views::keys);
      extent = {};
      for (const auto& [fraction, position] : fractions) {
        if (fraction > 0 && fraction >= best / (has_beam() ? 4 : 2)) extent.cover(position, step_m / 2);
      }
    }
    return extent;
  }

  const PulseReader& first_;
  double height_m_;
  std::vector<SampledPulse> sampled_;
  Course course_;
  double squint_tangent_ = 0;
};

}  // namespace

double azimuth_rad(const imaging::Antennas& antennas, const Vec3& position, double near_rad) {
  const Vec3 sight = unit(position - antennas.tx) + unit(position - antennas.rx);
  return near_rad + std::remainder(std::atan2(sight.y, sight.x) - near_rad, 2 * geometry::pi);
}

std::optional<GridChoice> choose_grid(const Collection& collection, double height_m) {
  const Coverage coverage(collection, height_m);
  const geometry::Box scene = coverage.scene();
  if (scene.empty()) return std::nullopt;
  const Vec3 middle{(scene.low.x + scene.high.x) / 2, (scene.low.y + scene.high.y) / 2, height_m};
  const imaging::Pulse pulse = collection.pulse(0);
  // Rounding shortens a step by up to this factor.
  constexpr double rounding = 1.6;
  const double fitting_m = rounding * std::max(scene.size().x, scene.size().y) / (max_chosen_side_px - 1);
  const double step_m =
      std::min(1 / (min_oversampling * coverage.spatial_bandwidth(middle, pulse)),
               std::max(fitting_m, 1 / (min_near_oversampling * coverage.max_spatial_bandwidth(scene, pulse))));
  if (!std::isnormal(step_m)) return std::nullopt;
  v1::Grid grid;
  *grid.mutable_x() = rounded_span(scene.low.x, scene.high.x, step_m);
  *grid.mutable_y() = rounded_span(scene.low.y, scene.high.y, step_m);
  return GridChoice{grid, scene.size(), middle, coverage.looks_from_aside(middle), coverage.turn_rad(middle)};
}

}  // namespace wakeline::image
