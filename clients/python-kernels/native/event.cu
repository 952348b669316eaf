#include "clients/python-kernels/native/event.hpp"
#include "common/compute/launch.cuh"

namespace wakeline::python {

Event::Event() { gpu::check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)); }
Event::~Event() { cudaEventDestroy(event_); }

void Event::record(CUstream_st* stream) const noexcept { cudaEventRecord(event_, stream); }
void Event::hold_back(CUstream_st* stream) const { gpu::check(cudaStreamWaitEvent(stream, event_)); }
void Event::wait() const { gpu::check(cudaEventSynchronize(event_)); }

}  // namespace wakeline::python
