#pragma once

#include <atomic>
#include <cstdint>

#include "common/compute/host_device.hpp"

/// Changes to memory that other threads of a step change too. Each returns the value before.
namespace wakeline::atomically {

#ifdef __CUDA_ARCH__
template <class T>
using Native = std::conditional_t<sizeof(T) == 8, unsigned long long, T>;
#define WAKELINE_ATOMIC(gpu, cpu) return gpu(reinterpret_cast<Native<T>*>(&place), static_cast<Native<T>>(value))
#else
#define WAKELINE_ATOMIC(gpu, cpu) return cpu

template <class T, class Test>
T replace_if(T& place, T value, Test is_replaced) {
  const std::atomic_ref shared(place);
  T old = shared.load(std::memory_order_relaxed);
  while (is_replaced(old) && !shared.compare_exchange_weak(old, value, std::memory_order_relaxed)) continue;
  return old;
}
#endif

template <class T>
WAKELINE_HOST_DEVICE T add(T& place, std::type_identity_t<T> value) {
  WAKELINE_ATOMIC(atomicAdd, std::atomic_ref(place).fetch_add(value, std::memory_order_relaxed));
}

template <class T>
WAKELINE_HOST_DEVICE T set_bits(T& place, std::type_identity_t<T> value) {
  WAKELINE_ATOMIC(atomicOr, std::atomic_ref(place).fetch_or(value, std::memory_order_relaxed));
}

/// Of 64 bits, only for unsigned values.
template <class T>
WAKELINE_HOST_DEVICE T raise(T& place, std::type_identity_t<T> value) {
  WAKELINE_ATOMIC(atomicMax, replace_if(place, value, [&](T old) { return old < value; }));
}

/// Writes the value where there is still a zero.
WAKELINE_HOST_DEVICE std::uint64_t claim(std::uint64_t& place, std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(reinterpret_cast<unsigned long long*>(&place), 0, value);
#else
  return replace_if(place, value, [](std::uint64_t old) { return old == 0; });
#endif
}

#undef WAKELINE_ATOMIC

}  // namespace wakeline::atomically
