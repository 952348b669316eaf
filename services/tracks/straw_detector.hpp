#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/device/settings.hpp"
#include "kernels/tracks/detector/beam.hpp"
#include "kernels/tracks/detector/drift.hpp"
#include "kernels/tracks/detector/flood.hpp"

namespace wakeline::tracks {

struct DetectorSettings {
  std::string tubes;
  std::optional<double> field;
  std::optional<double> tube_radius;
  std::string drift;
  double dead_time = 0;
  double beam_x = 0, beam_y = 0, beam_z = 0;
  double beam_size = 0.02;
  std::optional<double> beam_length;

  void declare(SettingList& list);
  void check() const;
};

/// The tubes, their gas, the field around them and the beam within.
struct StrawDetector {
  /// Reads the tables. Throws InputError.
  explicit StrawDetector(const DetectorSettings& settings);

  /// Tells whether an isochrone, or its error, is possible. Noise carries measured ones somewhat past the wall.
  bool fits_tube(float isochrone_cm) const {
    return isochrone_cm >= 0 && isochrone_cm <= 2 * geometry.layout.tube_radius_cm;
  }

  /// Returns what is wrong with a hit, or an empty string.
  std::string fault_of(std::int64_t tube_id, float isochrone_cm, float sigma_cm) const;

  /// Whether most of the tubes fire within one drift time of a slice. They may be given by id or by index.
  template <class Time>
  bool is_flood(std::span<const std::uint16_t> tubes, const Time* times) const {
    return tracks::is_flood(
        static_cast<int>(tubes.size()), [&](int i) { return tubes[i]; }, [&](int i) { return times[i]; }, geometry,
        drift.longest_ns());
  }

  /// Tubes with ids below this are looked up in `usable_tubes`, and the others by the slower way.
  static constexpr std::uint64_t id_table_size = 1 << 18;

  std::string name;  ///< Messages call the table of tubes by this name.
  Geometry geometry;
  DriftTable drift;
  float field_tesla;
  float dead_time_ns;
  Beam beam;
  /// It maps an id to the index of a tube that is not masked, or to `no_tube`, which is also its last entry.
  std::vector<std::uint16_t> usable_tubes;
};

}  // namespace wakeline::tracks
