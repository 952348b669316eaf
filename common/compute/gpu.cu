#include <cufft.h>

#include "common/compute/gpu.hpp"
#include "common/compute/launch.cuh"

namespace wakeline::gpu {
namespace {

void check_fft(cufftResult result) {
  if (result == CUFFT_ALLOC_FAILED) throw std::runtime_error("cuFFT: the GPU is out of memory");
  if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(result));
}

__global__ void nothing() {}

}  // namespace

Probe probe(int card) {
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes{};
  int cards = 0;
  cudaError_t status = cudaGetDeviceCount(&cards);
  if (status == cudaSuccess) status = cudaSetDevice(card % cards);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, card % cards);
  if (status == cudaErrorInsufficientDriver) return {false, "no NVIDIA driver for this CUDA version is installed"};
  // Fails on a card older than the architectures of this build.
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, nothing);
  if (status != cudaSuccess) return {false, cudaGetErrorString(status)};
  return {true, properties.name};
}

CUstream_st* create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void destroy_stream(CUstream_st* stream) noexcept { cudaStreamDestroy(stream); }

void wait(CUstream_st* stream) { check(cudaStreamSynchronize(stream)); }

bool done(CUstream_st* stream) {
  const cudaError_t status = cudaStreamQuery(stream);
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

void* allocate(std::size_t bytes, bool pinned_host) {
  void* memory = nullptr;
  const cudaError_t status = pinned_host ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("no room for " + std::to_string(bytes >> 20) + " MiB more of " +
                             (pinned_host ? "pinned" : "GPU") + " memory; lower `in_flight` or the size of the work");
  }
  check(status);
  return memory;
}

void release(void* memory, bool pinned_host) noexcept { pinned_host ? cudaFreeHost(memory) : cudaFree(memory); }

bool lock_pages(void* memory, std::size_t bytes) {
  if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess) return true;
  cudaGetLastError();
  return false;
}

void unlock_pages(void* memory) noexcept { cudaHostUnregister(memory); }

void copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

void zero(void* memory, std::size_t bytes, CUstream_st* stream) { check(cudaMemsetAsync(memory, 0, bytes, stream)); }

int create_fft(int size, int count, int stride, int distance) {
  cufftHandle plan = 0;
  check_fft(cufftPlanMany(&plan, 1, &size, &size, stride, distance, &size, stride, distance, CUFFT_C2C, count));
  return plan;
}

void destroy_fft(int plan) noexcept { cufftDestroy(plan); }

void run_fft(int plan, void* values, CUstream_st* stream) {
  check_fft(cufftSetStream(plan, stream));
  check_fft(cufftExecC2C(plan, static_cast<cufftComplex*>(values), static_cast<cufftComplex*>(values), CUFFT_FORWARD));
}

}  // namespace wakeline::gpu
