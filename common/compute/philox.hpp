#pragma once

#ifdef __CUDACC__
#include <curand_kernel.h>
#else
#include <Random123/philox.h>
#endif

#include <array>
#include <cmath>
#include <cstdint>

#include "common/compute/host_device.hpp"

namespace wakeline {

using RandomBits = std::array<std::uint32_t, 4>;

/// Philox 4×32-10: cuRAND's on the GPU, and the same numbers on the CPU.
WAKELINE_HOST_DEVICE RandomBits philox(std::uint64_t seed, const RandomBits& counter) {
  const auto low = static_cast<std::uint32_t>(seed);
  const auto high = static_cast<std::uint32_t>(seed >> 32);
#if defined(__CUDA_ARCH__)
  const uint4 bits = curand_Philox4x32_10({counter[0], counter[1], counter[2], counter[3]}, {low, high});
  return {bits.x, bits.y, bits.z, bits.w};
#elif defined(__CUDACC__)
  return {low, high, counter[0]};  // nvcc's pass for the host, whose code is never called.
#else
  const auto bits = r123::Philox4x32()({{counter[0], counter[1], counter[2], counter[3]}}, {{low, high}});
  return {bits[0], bits[1], bits[2], bits[3]};
#endif
}

/// Between 0 and 1, and never either.
WAKELINE_HOST_DEVICE float uniform(std::uint32_t bits) { return (static_cast<float>(bits >> 9) + 0.5F) * 0x1p-23F; }

/// Two independent standard normal numbers, by Box and Muller's method.
WAKELINE_HOST_DEVICE std::array<float, 2> gaussians(std::uint32_t first, std::uint32_t second) {
  const float radius = std::sqrt(-2 * std::log(uniform(first)));
  const float angle = 6.2831853F * uniform(second);
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

}  // namespace wakeline
