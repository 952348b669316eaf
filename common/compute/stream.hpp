#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace wakeline {

enum class Backend : std::uint8_t { cpu, cuda };

/// An ordered queue of work. On CUDA a call returns at once; on the CPU it returns when the work is done.
class Stream {
 public:
  explicit Stream(Backend backend);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  Backend backend() const { return cuda_ != nullptr ? Backend::cuda : Backend::cpu; }
  CUstream_st* cuda() const { return cuda_; }

  void copy(void* to, const void* from, std::size_t bytes);
  void zero(void* memory, std::size_t bytes);
  void wait();
  bool done() const;

  /// Runs one step of a kernel: a plain struct for which `run_on_cpu` and `run_on_gpu` are declared.
  template <class Step>
  void run(const Step& step) {
    if constexpr (WAKELINE_HAS_CUDA) {
      if (cuda_ != nullptr) return run_on_gpu(step, *this);
    }
    run_on_cpu(step);
  }

 private:
  CUstream_st* cuda_;
};

}  // namespace wakeline
