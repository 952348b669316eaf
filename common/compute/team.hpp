#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "common/compute/host_device.hpp"
#include "common/compute/stream.hpp"

namespace wakeline {

inline constexpr int warp_threads = 32;
/// On a GPU, a step of `Teams` has so many of them in each block.
inline constexpr int teams_per_block = 4;

/// The threads that work on one problem together: a warp on the GPU, and a single thread on the CPU.
/// All of them must make the same calls, and all get the same answer.
struct Team {
#ifdef __CUDA_ARCH__
  static constexpr int size = warp_threads;
  __device__ static int lane() { return threadIdx.x % size; }
  __device__ static void sync() { __syncwarp(); }
  __device__ static void sync_block() { asm volatile("barrier.sync 0;"); }
  __device__ static std::uint32_t ballot(bool vote) { return __ballot_sync(~0U, vote); }
  __device__ static int popcount(std::uint32_t bits) { return __popc(bits); }
  __device__ static void add(std::uint32_t& shared, std::uint32_t value) { atomicAdd(&shared, value); }
  template <class T>
  __device__ static T shuffle(int source, T value) {
    std::uint32_t words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (std::uint32_t& word : words) word = __shfl_sync(~0U, word, source);
    memcpy(&value, words, sizeof value);
    return value;
  }
#else
  static constexpr int size = 1;
  WAKELINE_HOST_DEVICE static int lane() { return 0; }
  /// Makes each thread's writes visible to the others.
  WAKELINE_HOST_DEVICE static void sync() {}
  /// Waits until each team of the block has made this call or has ended. It changes no result: teams that then run the
  /// same instructions share their fetching, which bounds a kernel that is larger than the instruction cache.
  WAKELINE_HOST_DEVICE static void sync_block() {}
  WAKELINE_HOST_DEVICE static std::uint32_t ballot(bool vote) { return vote ? 1 : 0; }
  WAKELINE_HOST_DEVICE static int popcount(std::uint32_t bits) { return static_cast<int>(bits); }
  WAKELINE_HOST_DEVICE static void add(std::uint32_t& shared, std::uint32_t value) { shared += value; }
  template <class T>
  WAKELINE_HOST_DEVICE static T shuffle(int /*source*/, T value) {
    return value;
  }
#endif

  template <class T, class Combine>
  WAKELINE_HOST_DEVICE static T reduce(T value, Combine combine) {
    for (int step = size / 2; step > 0; step /= 2) value = combine(value, shuffle(lane() ^ step, value));
    return value;
  }
  template <class T>
  WAKELINE_HOST_DEVICE static T sum(T value) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, int>) return __reduce_add_sync(~0U, value);
#endif
    return reduce(value, [](T a, T b) { return a + b; });
  }
  WAKELINE_HOST_DEVICE static float max(float value) {
#if __CUDA_ARCH__ >= 800
    // As integers in this form, floats keep their order.
    const auto flipped = [](int bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); };
    return __int_as_float(flipped(__reduce_max_sync(~0U, flipped(__float_as_int(value)))));
#else
    return reduce(value, [](float a, float b) { return a > b ? a : b; });
#endif
  }
  WAKELINE_HOST_DEVICE static float min(float value) { return -max(-value); }

  /// Sums up to 16 values at once. At each step a thread passes half of those that it has to its partner.
  template <std::size_t count>
  WAKELINE_HOST_DEVICE static void sum_each([[maybe_unused]] std::array<float, count>& values) {
#ifdef __CUDA_ARCH__
    constexpr int padded = count <= 8 ? 8 : 16;
    std::array<float, padded> own{};
    for (int i = 0; i < static_cast<int>(count); ++i) own[i] = values[i];
#pragma unroll
    for (int half = padded / 2; half > 0; half /= 2) {
      const bool upper = (lane() & half) != 0;
#pragma unroll
      for (int i = 0; i < padded / 2; ++i) {
        if (i < half)
          own[i] = (upper ? own[i + half] : own[i]) + shuffle(lane() ^ half, upper ? own[i] : own[i + half]);
      }
    }
    for (int step = padded; step < size; step *= 2) own[0] += shuffle(lane() ^ step, own[0]);
    for (int i = 0; i < static_cast<int>(count); ++i) values[i] = shuffle(i, own[0]);
#endif
  }
  WAKELINE_HOST_DEVICE static bool any(bool vote) { return ballot(vote) != 0; }
  /// The first thread among those that voted.
  WAKELINE_HOST_DEVICE static int first_of(std::uint32_t votes) { return popcount((votes - 1) & ~votes); }

  /// The value of the thread whose `score` is highest. No score may be NaN.
  template <class T>
  WAKELINE_HOST_DEVICE static T best(const T& value) {
    return shuffle(first_of(ballot(value.score == max(value.score))), value);
  }

  /// The sum of the values of the threads before this one.
  WAKELINE_HOST_DEVICE static int exclusive_scan(int value) {
    int total = value;
    for (int step = 1; step < size; step *= 2) {
      const int earlier = shuffle(lane() - step, total);
      total += lane() >= step ? earlier : 0;
    }
    return total - value;
  }

  /// Shares out the indices from `first` up to `end`. `work` must make no call to the team.
  template <class Work>
  WAKELINE_HOST_DEVICE static void each(int first, int end, Work work) {
    WAKELINE_ROLLED
    for (int i = first + lane(); i < end; i += size) work(i);
    sync();
  }

  /// Counts the indices from `first` up to `end` that pass `test`.
  template <class Test>
  WAKELINE_HOST_DEVICE static int count(int first, int end, Test test) {
    int passed = 0;
    each(first, end, [&](int i) { passed += test(i) ? 1 : 0; });
    return sum(passed);
  }

  /// Calls `keep(i, n)` for the n-th index that passes `test`, for the first `capacity` of them, and returns their
  /// number.
  template <class Test, class Keep>
  WAKELINE_HOST_DEVICE static int select(int first, int end, int capacity, Test test, Keep keep) {
    int kept = 0;
    WAKELINE_ROLLED
    for (int start = first; start < end && kept < capacity; start += size) {
      const int i = start + lane();
      const bool passes = i < end && test(i);
      const std::uint32_t votes = ballot(passes);
      const int position = kept + popcount(votes & ((1U << lane()) - 1));
      if (passes && position < capacity) keep(i, position);
      kept += popcount(votes);
    }
    sync();
    return kept < capacity ? kept : capacity;
  }

  /// Writes a value on which all the threads agree.
  template <class T>
  WAKELINE_HOST_DEVICE static void store(T& position, const T& value) {
    sync();
    if (lane() == 0) position = value;
    sync();
  }
};

/// A step that has a team call `work` for each index below `count`.
template <class Work>
struct Teams {
  Work work;
  int count;
};

#ifdef _OPENMP
template <class Work>
WAKELINE_VECTORISED void run_team(const Work& work, int index) {
  work(index);
}

template <class Work>
void run_on_cpu(const Teams<Work>& step) {
#pragma omp parallel for schedule(dynamic, 16) if (step.count > 16)
  for (int i = 0; i < step.count; ++i) run_team(step.work, i);
}
#endif

/// Defined in launch.cuh. One .cu file instantiates it for each kind of work.
template <class Work>
void run_on_gpu(const Teams<Work>& step, Stream& stream);

}  // namespace wakeline
