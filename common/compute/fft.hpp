#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/compute/complex.hpp"
#include "common/compute/stream.hpp"

struct fftwf_plan_s;

namespace wakeline {

// Every transform is forward and unscaled. The inverse of X is conj(forward(conj X)) / size,
// and callers fold those conjugates into the products that they form anyway.

/// One transform on the calling thread, between two different arrays that are aligned as a Buffer is.
class HostFft {
 public:
  explicit HostFft(int size);
  void operator()(const Complex* from, Complex* to) const;

 private:
  fftwf_plan_s* plan_;
};

/// At least `size` aligned values that belong to the calling thread, until it calls again.
Complex* thread_scratch(std::size_t size);

/// Transforms each row, or each column, of a matrix in place: with cuFFT, or with FFTW on all cores.
class Fft {
 public:
  enum class Along : std::uint8_t { rows, columns };

  Fft(Backend backend, int size, int count, Along along);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  void operator()(Complex* values, Stream& stream) const;

 private:
  int size_;
  int count_;
  int stride_;
  int distance_;
  std::optional<int> gpu_plan_;
};

}  // namespace wakeline
