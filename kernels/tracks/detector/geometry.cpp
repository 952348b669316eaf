#include "kernels/tracks/detector/geometry.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace wakeline::tracks {
namespace {

Wire wire_of(const Tube& tube) {
  const auto single = [](double value) { return static_cast<float>(value); };
  const double along_z = std::abs(tube.wire_z) / std::hypot(tube.wire_x, tube.wire_y, tube.wire_z);
  const Vec2 slope{single(tube.wire_x / tube.wire_z), single(tube.wire_y / tube.wire_z)};
  return {.middle = {single(tube.x_cm), single(tube.y_cm)},
          .slope = slope,
          .z_cm = single(tube.z_cm),
          .half_z_cm = single(tube.half_length_cm * along_z),
          .skewed = length(slope) > 0.01F};
}

/// The median distance from an axial wire to the nearest other one.
float pitch_of(const std::vector<Wire>& wires) {
  std::vector<Vec2> axial;
  for (const Wire& wire : wires) {
    if (!wire.skewed) axial.push_back(wire.middle);
  }
  if (axial.size() < 6) throw std::invalid_argument("has fewer than 6 axial tubes, and circles are fitted to those");
  std::vector<float> nearest;
  for (std::size_t i = 0; i < axial.size(); i += 1 + axial.size() / 256) {
    float lowest = 1e12F;
    for (const Vec2 other : axial) {
      if (const float squared = norm(other - axial[i]); squared > 1e-6F) lowest = std::min(lowest, squared);
    }
    nearest.push_back(std::sqrt(lowest));
  }
  std::ranges::sort(nearest);
  if (nearest.back() >= 1e6F) throw std::invalid_argument("has all its axial tubes in one place");
  return nearest[nearest.size() / 2];
}

/// The shape of the layers: a regular polygon or, with no sides, a ring.
struct LayerShape {
  int sides;
  float corner_rad;

  /// The inner radius of the shape that passes through a place.
  float size_at(float radius, float angle_rad) const {
    if (sides == 0) return radius;
    const float side_rad = 2 * pi / static_cast<float>(sides);
    const float turns = (angle_rad - corner_rad) / side_rad;
    const float off = (turns - std::floor(turns) - 0.5F) * side_rad;
    return radius * (1 - square(off) / 2 * (1 - square(off) / 12 * (1 - square(off) / 30)));
  }
  float size_at(Vec2 position) const { return size_at(length(position), std::atan2(position.y, position.x)); }
};

/// The shape on which the wires fall into the sharpest layers.
LayerShape shape_of(const std::vector<Wire>& wires, const Layout& layout) {
  std::vector<Vec2> polar;
  for (std::size_t i = 0; i < wires.size(); i += 1 + wires.size() / 700)
    polar.push_back({length(wires[i].middle), std::atan2(wires[i].middle.y, wires[i].middle.x)});
  const float bin_cm = std::max(layout.pitch_cm / 10, layout.outer_cm / 4000);
  std::vector<int> counts(static_cast<std::size_t>(layout.outer_cm / bin_cm) + 2);
  const auto sharpness = [&](const LayerShape& shape) {
    std::ranges::fill(counts, 0);
    for (const Vec2 position : polar)
      ++counts[static_cast<std::size_t>(shape.size_at(position.x, position.y) / bin_cm)];
    return std::inner_product(counts.begin() + 1, counts.end(), counts.begin(), 0, std::plus{},
                              [](int a, int b) { return (a + b) * (a + b); });
  };
  LayerShape best{0, 0};
  int sharpest = sharpness(best);
  for (int sides = 4; sides <= max_sectors; ++sides) {
    for (int step = 0; step < 1440 / sides; ++step) {
      const LayerShape shape{sides, static_cast<float>(step) * pi / 720};
      if (const int sharp = sharpness(shape); sharp > sharpest) std::tie(best, sharpest) = std::pair{shape, sharp};
    }
  }
  return best;
}

std::vector<Row> assign_rows(std::vector<Wire>& wires, const LayerShape& shape, const Layout& layout) {
  std::vector<std::pair<float, Wire*>> sizes;
  for (Wire& wire : wires) sizes.emplace_back(shape.size_at(wire.middle), &wire);
  std::ranges::sort(sizes);
  const float thickness = std::max(0.5F * layout.pitch_cm, (sizes.back().first - sizes[0].first) / (max_rows - 1));
  std::vector<Row> rows;
  float row_start = -2 * thickness;
  for (const auto& [size, wire] : sizes) {
    if (size > row_start + thickness) {
      rows.push_back({.inner_cm = layout.outer_cm, .skewed = true});
      row_start = size;
    }
    Row& row = rows.back();
    row = {std::min(row.inner_cm, size), std::max(row.outer_cm, length(wire->middle)), row.skewed && wire->skewed};
    wire->row = static_cast<std::uint8_t>(rows.size() - 1);
  }
  // In each block of axial rows the second is a pivot, since it has neighbours on both sides, and every fourth after
  // it.
  int depth = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    depth = rows[i].skewed ? 0 : depth + 1;
    const bool alone = depth == 1 && (i + 1 == rows.size() || rows[i + 1].skewed);
    rows[i].pivot = depth % 4 == 2 || alone;
  }
  return rows;
}

std::vector<Acceptance> acceptance_map(const Geometry& geometry) {
  const Layout& layout = geometry.layout;
  std::vector<Acceptance> acceptance(std::size_t{1} * layout.acceptance_cells * layout.acceptance_cells,
                                     Acceptance::none);
  const float step = layout.tube_radius_cm / 4;
  for (std::size_t i = 0; i < geometry.wires.size(); ++i) {
    const Wire& wire = geometry.wires[i];
    for (int cell = 0; cell < 81 && !geometry.tubes[i].masked; ++cell) {
      const auto [row, column] = std::div(cell, 9);
      const Vec2 offset = Vec2{static_cast<float>(column - 4), static_cast<float>(row - 4)} * step;
      const int index = layout.acceptance_index(wire.middle + offset);
      if (index < 0 || (!wire.skewed && length(offset) > layout.tube_radius_cm)) continue;
      acceptance[index] = std::max(acceptance[index], wire.skewed ? Acceptance::skewed : Acceptance::axial);
    }
  }
  return acceptance;
}

}  // namespace

Geometry::Geometry(std::vector<Tube> table, double tube_radius_cm) : tubes(std::move(table)) {
  std::ranges::sort(tubes, {}, &Tube::id);
  std::ranges::transform(tubes, std::back_inserter(wires), wire_of);
  layout.pitch_cm = pitch_of(wires);
  // The widest drift tubes, those of muon chambers, have a radius of 1.5 to 2 cm.
  constexpr float max_pitch_cm = 4.5F;
  if (layout.pitch_cm > max_pitch_cm && tube_radius_cm <= 0)
    throw std::invalid_argument(
        "has wires that are over 4.5 cm apart, so it may be in millimetres; convert it or, if it is right, give the "
        "tubes' radius (--tube-radius, or `tube_radius`)");
  // A radius in centimetres is a twentieth of a pitch in millimetres, and half of a true one.
  constexpr double max_pitch_radii = 15;
  if (layout.pitch_cm > max_pitch_cm && layout.pitch_cm > max_pitch_radii * tube_radius_cm)
    throw std::invalid_argument(
        "has wires that are over 4.5 cm and 15 of the tubes' radii apart, so it seems to be in millimetres; convert it "
        "to centimetres");
  // The walls and the glue take a hundredth of the pitch.
  layout.tube_radius_cm = tube_radius_cm > 0 ? static_cast<float>(tube_radius_cm) : 0.495F * layout.pitch_cm;
  layout.inner_cm = INFINITY;
  for (const Wire& wire : wires) {
    layout.inner_cm = std::min(layout.inner_cm, length(wire.middle));
    layout.outer_cm = std::max(layout.outer_cm, length(wire.middle) + layout.pitch_cm);
    layout.length_cm = std::max(layout.length_cm, 2 * wire.half_z_cm);
  }
  const LayerShape shape = shape_of(wires, layout);
  rows = assign_rows(wires, shape, layout);
  layout.rows = static_cast<int>(rows.size());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const float step = (rows[i].inner_cm - rows[i - 1].inner_cm) / layout.pitch_cm;
    if (step <= max_row_step) layout.widest_step = std::max(layout.widest_step, step);
  }
  layout.sectors = shape.sides == 0 ? 6 : shape.sides;
  layout.first_sector_rad = shape.corner_rad;
  for (Wire& wire : wires) {
    wire.sector = layout.wrapped(layout.unwrapped_sector(std::atan2(wire.middle.y, wire.middle.x)));
  }
  layout.acceptance_cells = static_cast<int>(std::min(2048.F, 4 * layout.outer_cm / layout.tube_radius_cm));
  acceptance = acceptance_map(*this);

  small_ids_.assign(std::min<std::size_t>(std::size_t{tubes.back().id} + 1, 1 << 20), -1);
  for (int i = 0; i < std::ssize(tubes) && tubes[i].id < small_ids_.size(); ++i) small_ids_[tubes[i].id] = i;
}

int Geometry::search(std::uint32_t id) const {
  const auto found = std::ranges::lower_bound(tubes, id, {}, &Tube::id);
  return found != tubes.end() && found->id == id ? static_cast<int>(found - tubes.begin()) : -1;
}

}  // namespace wakeline::tracks
