#pragma once

#include <algorithm>

#include "common/compute/host_device.hpp"
#include "common/compute/stream.hpp"

namespace wakeline {

/// A step that calls `work` for each index below `count`, in any order.
template <class Work>
struct Each {
  Work work;
  int count;
};

#ifdef _OPENMP
template <class Work>
WAKELINE_VECTORISED void run_range(const Work& work, int first, int end) {
  for (int i = first; i < end; ++i) work(i);
}

template <class Work>
void run_on_cpu(const Each<Work>& step) {
  constexpr int batch = 64;
#pragma omp parallel for schedule(static, 1) if (step.count > batch)
  for (int first = 0; first < step.count; first += batch)
    run_range(step.work, first, std::min(first + batch, step.count));
}
#endif

/// Defined in launch.cuh. One .cu file instantiates it for each kind of work.
template <class Work>
void run_on_gpu(const Each<Work>& step, Stream& stream);

}  // namespace wakeline
