#include <stdexcept>

#include "common/compute/batch/step_launch.hpp"
#include "common/compute/gpu.hpp"

namespace wakeline::gpu {
namespace {

constexpr const char* reason = "this build has no CUDA";

[[noreturn]] void absent() { throw std::logic_error(reason); }

}  // namespace

Probe probe(int) { return {false, reason}; }
int current_card() { absent(); }
void use_card(int) { absent(); }
std::size_t max_shared_bytes() { absent(); }
void reserve_shared(const void*, std::size_t) { absent(); }
CUstream_st* create_stream() { absent(); }
void destroy_stream(CUstream_st*) noexcept {}
void wait(CUstream_st*) { absent(); }
bool done(CUstream_st*) { absent(); }
std::size_t free_bytes() { absent(); }
void* allocate(std::size_t, bool) { absent(); }
void release(void*, bool) noexcept {}
bool lock_pages(void*, std::size_t) { absent(); }
void unlock_pages(void*) noexcept {}
void copy(void*, const void*, std::size_t, CUstream_st*) { absent(); }
void zero(void*, std::size_t, CUstream_st*) { absent(); }
void launch_together(std::span<const StepLaunch* const>, CUstream_st*) { absent(); }
int create_fft(int, int, int, int) { absent(); }
void destroy_fft(int) noexcept {}
void run_fft(int, void*, CUstream_st*) { absent(); }

}  // namespace wakeline::gpu
