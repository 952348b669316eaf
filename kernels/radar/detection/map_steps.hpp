#pragma once

#include <array>

#include "kernels/radar/ambiguity/ambiguity.hpp"
#include "kernels/radar/detection/array.hpp"

namespace wakeline::radar {

/// The maps of all antennas, one after the other.
struct AntennaMaps {
  const Complex* cells;
  MapShape shape;
  int antennas;

  WAKELINE_HOST_DEVICE const Complex* of(int antenna) const { return cells + std::ptrdiff_t{antenna} * shape.cells(); }
};

struct BeamStep {
  static constexpr bool is_batchable = true;
  AntennaMaps maps;
  std::array<Complex, max_antennas> weights;
  Complex* beam;

  WAKELINE_HOST_DEVICE void operator()(int cell) const {
    Complex sum{};
    for (int antenna = 0; antenna < maps.antennas; ++antenna)
      sum = multiply_add(weights[antenna], maps.of(antenna)[cell], sum);
    beam[cell] = sum;
  }
};

/// A rectangle of a map's cells, line by line. Its middle is at half its lines and half its delays.
struct PatchShape {
  int lines;
  int delays;

  WAKELINE_HOST_DEVICE int cells() const { return lines * delays; }
};

/// Copies a patch around each of some cells, from each antenna's map, with zeros outside the map.
struct PatchStep {
  static constexpr bool is_batchable = true;
  AntennaMaps maps;
  PatchShape shape;
  const int* centres;
  const float* gain;
  Complex* patches;  ///< [centre][antenna][line][delay]

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int patch = index / shape.cells();
    const int centre = centres[patch / maps.antennas];
    const int line = centre / maps.shape.delays + index % shape.cells() / shape.delays - shape.lines / 2;
    const int delay = centre % maps.shape.delays + index % shape.delays - shape.delays / 2;
    const bool inside = line >= 0 && line < maps.shape.lines() && delay >= 0 && delay < maps.shape.delays;
    patches[index] = inside ? maps.of(patch % maps.antennas)[line * maps.shape.delays + delay] * *gain : Complex{};
  }
};

}  // namespace wakeline::radar
