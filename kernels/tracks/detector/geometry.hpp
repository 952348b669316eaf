#pragma once

#include <cstdint>
#include <vector>

#include "kernels/tracks/detector/circle.hpp"

namespace wakeline::tracks {

inline constexpr int max_tubes = 65535;
inline constexpr int max_rows = 64;
inline constexpr int max_sectors = 12;
/// No track is followed over a wider step between two rows, in pitches.
inline constexpr float max_row_step = 12;

/// A row of the tube table. The beam runs along z, and the interaction point is the origin.
struct Tube {
  std::uint32_t id;
  double x_cm, y_cm, z_cm;  ///< The middle of the wire.
  double wire_x, wire_y, wire_z;
  double half_length_cm;
  double time_offset_ns = 0;  ///< The tube's hits come late by this much.
  bool masked = false;
};

/// A tube as the kernels see it.
struct alignas(16) Wire {
  Vec2 middle;
  Vec2 slope;  ///< How far the wire moves in the plane for each centimetre of z.
  float z_cm;
  float half_z_cm;
  std::uint8_t row;
  std::uint8_t sector;
  bool skewed;

  WAKELINE_HOST_DEVICE Vec2 at(float z) const { return middle + slope * (z - z_cm); }
};

/// Only the line of a wire, which a GPU loads in one instruction.
struct alignas(16) WireLine {
  Vec2 at_origin;  ///< Where the wire's line meets z = 0.
  Vec2 slope;

  static WireLine of(const Wire& wire) { return {wire.at(0), wire.slope}; }
  WAKELINE_HOST_DEVICE Vec2 at(float z) const { return at_origin + slope * z; }
};

/// A layer of tubes, all round the detector.
struct Row {
  float inner_cm;  ///< The row's wires lie between `inner_cm` and `outer_cm` from the axis.
  float outer_cm;
  bool skewed;
  bool pivot;
};

/// What a track meets at a place. A masked tube is as good as none.
enum class Acceptance : std::uint8_t { none, skewed, axial };

/// The figures that follow from a tube table.
struct Layout {
  float pitch_cm;  ///< The distance between neighbouring wires.
  float tube_radius_cm;
  float inner_cm;  ///< No wire's middle is nearer to the axis.
  float outer_cm;
  float length_cm;
  /// The widest step from one row to the next, in pitches. It is about 1 where all layers touch.
  float widest_step;
  int rows;
  int sectors;
  float first_sector_rad;  ///< Where sector 0 begins.
  /// The side, in cells, of the square map of Acceptance, which reaches `outer_cm` from the axis.
  int acceptance_cells;

  /// Returns an angle's sector. The numbers go on past a full turn, either way.
  WAKELINE_HOST_DEVICE int unwrapped_sector(float angle_rad) const {
    return static_cast<int>(std::floor((angle_rad - first_sector_rad) * static_cast<float>(sectors) / (2 * pi)));
  }
  WAKELINE_HOST_DEVICE int wrapped(int sector) const { return (sector % sectors + sectors) % sectors; }
  /// How far a track looks for its next tube, in pitches. That is past a gap like PANDA's target pipe, or the widest
  /// step at a slant.
  WAKELINE_HOST_DEVICE float horizon() const { return larger(6.5F, 1.5F * widest_step + 2); }
  /// It looks only this far at first. Past a hit in the next layer, none beyond this makes up for the tubes in between.
  WAKELINE_HOST_DEVICE float near_horizon() const { return larger(1, widest_step) + 1.1F; }
  /// The index into the map of Acceptance, or −1 outside it.
  WAKELINE_HOST_DEVICE int acceptance_index(Vec2 position) const {
    if (!(std::fabs(position.x) < outer_cm && std::fabs(position.y) < outer_cm)) return -1;
    const float scale = 0.4999F * static_cast<float>(acceptance_cells) / outer_cm;
    return static_cast<int>((position.y + outer_cm) * scale) * acceptance_cells +
           static_cast<int>((position.x + outer_cm) * scale);
  }
};

/// Derives the pitch, the rows, the sectors and the pivot rows from the tubes alone. Layers may be polygons or rings.
struct Geometry {
  /// A radius of 0 stands for tubes that touch. Throws std::invalid_argument if the tubes are no barrel.
  explicit Geometry(std::vector<Tube> table, double tube_radius_cm = 0);

  /// Returns a tube's index in `tubes`, or −1 if no tube has the id.
  int index_of(std::uint32_t id) const { return id < small_ids_.size() ? small_ids_[id] : search(id); }

  std::vector<Tube> tubes;  ///< The tubes are in the order of their ids.
  std::vector<Wire> wires;
  std::vector<Row> rows;
  std::vector<Acceptance> acceptance;
  Layout layout{};

 private:
  int search(std::uint32_t id) const;
  std::vector<int> small_ids_;
};

/// Two half-barrels like PANDA's: hexagonal layers of 10 mm tubes, 8 axial, 8 skewed by ±2.9°, and axial ones to 41 cm.
std::vector<Tube> panda_like_tubes();

}  // namespace wakeline::tracks
