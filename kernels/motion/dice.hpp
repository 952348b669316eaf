#pragma once

#include "common/compute/philox.hpp"
#include "kernels/motion/vec3.hpp"

namespace wakeline::motion {

/// What a random number decides. No two purposes share one.
enum class Purpose : std::uint8_t { life, start, noise, leg, junction, pace, sway, detection, false_alarm };

/// The random numbers of one target in one run. They depend on nothing else, such as the number of targets.
struct Dice {
  std::uint64_t seed;
  std::uint32_t run;
  std::uint32_t target;

  WAKELINE_HOST_DEVICE RandomBits roll(Purpose purpose, std::uint32_t step, std::uint32_t draw = 0) const {
    return philox(seed, {step, target, run, static_cast<std::uint32_t>(purpose) << 28 | draw});
  }
};

/// A value that is drawn evenly between two, or is fixed if they are equal.
struct Range {
  double low = 0;
  double high = 0;

  WAKELINE_HOST_DEVICE double draw(std::uint32_t bits) const { return low + (high - low) * ((bits + 0.5) * 0x1p-32); }
  bool fixed() const { return low == high; }
};

/// Evenly one of 0 to `count` - 1.
WAKELINE_HOST_DEVICE int pick(int count, std::uint32_t bits) {
  return static_cast<int>(std::uint64_t{bits} * static_cast<std::uint32_t>(count) >> 32);
}

}  // namespace wakeline::motion
