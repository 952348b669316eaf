#pragma once

#include <cstdint>
#include <vector>

#include "kernels/tracks/circle.hpp"

namespace wakeline::tracks {

inline constexpr int most_tubes = 65535;
inline constexpr int most_rows = 64;
inline constexpr int most_sectors = 12;

/// A row of the tube table. The beam runs along z, and the interaction point is the origin.
struct Tube {
  std::uint32_t id;
  double x_cm, y_cm, z_cm;  ///< The middle of the wire.
  double wire_x, wire_y, wire_z;
  double half_length_cm;
  double time_offset_ns = 0;  ///< By how much its hits come late.
  bool masked = false;
};

/// A tube as the kernels see it.
struct Wire {
  Vec2 middle;
  Vec2 slope;  ///< Its movement in the plane for each centimetre of z.
  float z_cm;
  float half_z_cm;
  std::uint8_t row;
  std::uint8_t sector;
  bool skewed;

  WAKELINE_HOST_DEVICE Vec2 at(float z) const { return middle + slope * (z - z_cm); }
};

/// A layer of tubes, all round the detector.
struct Row {
  float inner_cm;  ///< The distances of its wires from the axis.
  float outer_cm;
  bool skewed;
  bool pivot;
};

/// What a track meets at a place. A masked tube is as good as none.
enum class Cover : std::uint8_t { none, skewed, axial };

/// The figures that follow from a tube table.
struct Layout {
  float pitch_cm;  ///< Between neighbouring wires.
  float tube_radius_cm;
  float outer_cm;
  float length_cm;
  int rows;
  int sectors;
  float first_sector_rad;  ///< Where sector 0 begins.
  int cover_cells;         ///< On each side of the square map of Cover, which reaches `outer_cm` from the axis.

  /// Counts on past a full turn, either way.
  WAKELINE_HOST_DEVICE int unwrapped_sector(float angle_rad) const {
    return static_cast<int>(std::floor((angle_rad - first_sector_rad) * static_cast<float>(sectors) / (2 * pi)));
  }
  WAKELINE_HOST_DEVICE int wrapped(int sector) const { return (sector % sectors + sectors) % sectors; }
  WAKELINE_HOST_DEVICE float neighbour_cm() const { return 1.3F * pitch_cm; }
  /// The index into the map of Cover, or −1 outside it.
  WAKELINE_HOST_DEVICE int cover_index(Vec2 place) const {
    if (!(std::fabs(place.x) < outer_cm && std::fabs(place.y) < outer_cm)) return -1;
    const float scale = 0.4999F * static_cast<float>(cover_cells) / outer_cm;
    return static_cast<int>((place.y + outer_cm) * scale) * cover_cells +
           static_cast<int>((place.x + outer_cm) * scale);
  }
};

/// Derives the pitch, the rows, the sectors and the pivot rows from the tubes alone. Layers may be polygons or rings.
struct Geometry {
  /// A radius of 0 stands for tubes that touch. Throws std::invalid_argument if the tubes are no barrel.
  explicit Geometry(std::vector<Tube> table, double tube_radius_cm = 0);

  /// The place in `tubes`, or −1.
  int index_of(std::uint32_t id) const { return id < small_ids_.size() ? small_ids_[id] : search(id); }

  std::vector<Tube> tubes;  ///< In the order of their ids.
  std::vector<Wire> wires;
  std::vector<Row> rows;
  std::vector<Cover> cover;
  Layout layout{};

 private:
  int search(std::uint32_t id) const;
  std::vector<int> small_ids_;
};

/// Two half-barrels like PANDA's: hexagonal layers of 10 mm tubes, 8 axial, 8 skewed by ±2.9°, and axial ones to 41 cm.
std::vector<Tube> panda_like_tubes();

}  // namespace wakeline::tracks
