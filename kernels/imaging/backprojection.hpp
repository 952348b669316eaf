#pragma once

#include "common/compute/stream.hpp"
#include "kernels/imaging/beam.hpp"
#include "kernels/imaging/segment.hpp"

namespace wakeline::imaging {

WAKELINE_HOST_DEVICE constexpr int tiles_in(int pixels) { return (pixels + tile_side - 1) / tile_side; }

/// Some compressed pulses in a back end's memory.
struct PulseList {
  const CompressedPulse* pulses;
  const Segment* echoes;  ///< The echoes are [pulse][segment], and must be under 4 GiB.
  int count;
  int segments;
};

/// The pixels of a square with this side can have a list of pulses of their own.
inline constexpr int cell_side = 4 * tile_side;

/// A square of pixels, by its first column and row, and the pulses that it takes.
struct Cell {
  int column;
  int row;
  PulseList list;
};

/// A step that adds pulses to a rectangle of pixels. Each pixel takes them in their order, so the sum does not depend
/// on how pulses or pixels are split among steps.
/// This is time-domain backprojection, as in Campbell, Benson and Cook, "Graphics processor clusters for high speed
/// backpropagation" (2011).
struct Backprojection {
  PulseList list;
  Illumination illumination;
  const Tile* tiles;       ///< [row][column]
  const float* heights_m;  ///< The heights are [row][column]. Only tiles with relief read them.
  Complex* pixels;         ///< [row][column]
  int columns;
  int rows;
  /// If there are cells, only they are formed, each from its own pulses in place of `list`.
  const Cell* cells = nullptr;
  int cell_count = 0;

  static constexpr int cell_tiles_across = cell_side / tile_side;
  static constexpr int cell_tiles = cell_tiles_across * cell_tiles_across;

  int tile_count() const { return cells == nullptr ? tiles_in(columns) * tiles_in(rows) : cell_count * cell_tiles; }

  /// Returns one of the step's tiles. Those of a cell may lie past the rectangle's edge.
  WAKELINE_HOST_DEVICE Cell tile_work(int index) const {
    if (cells == nullptr) return {index % tiles_in(columns) * tile_side, index / tiles_in(columns) * tile_side, list};
    const Cell& cell = cells[index / cell_tiles];
    return {cell.column + index % cell_tiles_across * tile_side,
            cell.row + index % cell_tiles / cell_tiles_across * tile_side, cell.list};
  }

  WAKELINE_HOST_DEVICE const Tile& tile_at(int column, int row) const {
    return tiles[std::size_t{1} * (row / tile_side) * tiles_in(columns) + column / tile_side];
  }

  /// Returns a pixel's height above its tile, or 0 past the rectangle's edge.
  WAKELINE_HOST_DEVICE double rise_m(const Tile& tile, int column, int row) const {
    return tile.relief_m > 0 && column < columns && row < rows ? heights_m[index(column, row)] - tile.height_m : 0;
  }

  WAKELINE_HOST_DEVICE std::size_t index(int column, int row) const { return std::size_t{1} * row * columns + column; }
};

void run_on_cpu(const Backprojection& step);
void run_on_gpu(const Backprojection& step, Stream& stream);

}  // namespace wakeline::imaging
