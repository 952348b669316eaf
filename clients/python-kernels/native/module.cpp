#include <omp.h>
#include <pthread.h>

#include <memory>

#include "clients/python-kernels/native/bindings.hpp"
#include "clients/python-kernels/native/call.hpp"
#include "clients/python-kernels/native/card_scope.hpp"
#include "clients/python-kernels/native/event.hpp"

namespace wakeline::python {
namespace {

/// The end of the work that is queued on a card's default stream.
class Fence {
 public:
  explicit Fence(int card) : card_(card) {
    const CardScope scope(card_);
    event_ = std::make_unique<Event>();
    event_->record(nullptr);
  }

  void hold_back(std::uintptr_t stream) const {
    const CardScope scope(card_);
    event_->hold_back(reinterpret_cast<CUstream_st*>(stream));  // NOLINT(performance-no-int-to-ptr)
  }

  void wait() const {
    const nb::gil_scoped_release without_gil;
    const CardScope scope(card_);
    event_->wait();
  }

 private:
  int card_;
  std::unique_ptr<Event> event_;
};

}  // namespace
}  // namespace wakeline::python

NB_MODULE(_native, module) {  // NOLINT: this is nanobind's declaration.
  using namespace wakeline::python;
  // A notebook's variables may outlive the module.
  nb::set_leak_warnings(false);
  // A child of multiprocessing's fork has none of OpenMP's threads, and would wait for them for ever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

  module.attr("HAS_CUDA") = WAKELINE_HAS_CUDA == 1;
  nb::class_<Fence>(module, "Fence").def(nb::init<int>()).def("hold_back", &Fence::hold_back).def("wait", &Fence::wait);
  bind_fir(module);
  bind_channelizer(module);
  bind_ambiguity(module);
  bind_radar(module);
  bind_track_finder(module);
  bind_backprojector(module);
}
