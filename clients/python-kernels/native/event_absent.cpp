#include "clients/python-kernels/native/event.hpp"

// A build without CUDA refuses a card before it would make an event.
namespace wakeline::python {

Event::Event() = default;
Event::~Event() = default;
void Event::record(CUstream_st*) const noexcept {}
void Event::hold_back(CUstream_st*) const {}
void Event::wait() const {}

}  // namespace wakeline::python
