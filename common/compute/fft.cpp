#include "common/compute/fft.hpp"

#include <fftw3.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "common/compute/buffer.hpp"
#include "common/compute/gpu.hpp"

namespace wakeline {
namespace {

fftwf_complex* as_fftw(const Complex* values) { return reinterpret_cast<fftwf_complex*>(const_cast<Complex*>(values)); }

/// Plans are estimated, because measured ones differ from run to run and so would the last bits of a result.
fftwf_plan shared_plan(int size) {
  static std::mutex planner;
  static std::map<int, std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>> plans;
  const std::scoped_lock lock(planner);
  if (!plans.contains(size)) {
    const Buffer<Complex> from(Memory::host, size);
    const Buffer<Complex> to(Memory::host, size);
    plans.try_emplace(size,
                      fftwf_plan_dft_1d(size, as_fftw(from.data()), as_fftw(to.data()), FFTW_FORWARD, FFTW_ESTIMATE),
                      &fftwf_destroy_plan);
  }
  return plans.at(size).get();
}

}  // namespace

HostFft::HostFft(int size) : plan_(shared_plan(size)) {}

void HostFft::operator()(const Complex* from, Complex* to) const {
  fftwf_execute_dft(plan_, as_fftw(from), as_fftw(to));
}

Complex* thread_scratch(std::size_t size) {
  thread_local Buffer<Complex> scratch;
  if (scratch.size() < size) scratch = {Memory::host, size};
  return scratch.data();
}

Fft::Fft(Backend backend, int size, int count, Along along)
    : size_(size),
      count_(count),
      stride_(along == Along::rows ? 1 : count),
      distance_(along == Along::rows ? size : 1) {
  if (backend == Backend::cuda && size > 1) gpu_plan_ = gpu::create_fft(size, count, stride_, distance_);
}

Fft::~Fft() {
  if (gpu_plan_) gpu::destroy_fft(*gpu_plan_);
}

void Fft::operator()(Complex* values, Stream& stream) const {
  if (size_ == 1) return;
  if (gpu_plan_) return gpu::run_fft(*gpu_plan_, values, stream.cuda());

  // Columns are gathered in groups, so that each cache line of the matrix is read once.
  const int group = stride_ == 1 ? 1 : 16;
  const std::size_t pitch = (size_ + 7) / 8 * 8 + 8;
  const HostFft transform(size_);
  // Waking the other threads takes longer than a few short transforms.
#pragma omp parallel for schedule(dynamic) if (std::int64_t{size_} * count_ > 1 << 15)
  for (int first = 0; first < count_; first += group) {
    const int width = std::min(group, count_ - first);
    Complex* const corner = values + static_cast<std::size_t>(first) * distance_;
    Complex* const from = thread_scratch(2 * pitch * group);
    Complex* const to = from + pitch * group;
    if (stride_ == 1) {
      const bool is_aligned = reinterpret_cast<std::uintptr_t>(corner) % 64 == 0;
      if (!is_aligned) std::copy_n(corner, size_, from);
      transform(is_aligned ? corner : from, to);
      std::copy_n(to, size_, corner);
      continue;
    }
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < width; ++j) from[j * pitch + i] = corner[static_cast<std::size_t>(i) * stride_ + j];
    }
    for (int j = 0; j < width; ++j) transform(from + j * pitch, to + j * pitch);
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < width; ++j) corner[static_cast<std::size_t>(i) * stride_ + j] = to[j * pitch + i];
    }
  }
}

}  // namespace wakeline
