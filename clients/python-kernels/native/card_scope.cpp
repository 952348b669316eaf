#include "clients/python-kernels/native/card_scope.hpp"

#include <mutex>
#include <set>
#include <stdexcept>

#include "clients/python-kernels/native/call.hpp"
#include "common/compute/gpu.hpp"

namespace wakeline::python {
namespace {

/// A probe takes a millisecond, so each card has only one. It leaves that card selected.
void probe_once(int card) {
  static std::mutex mutex;
  static std::set<int> usable;
  const std::scoped_lock lock(mutex);
  if (usable.contains(card)) return;
  if (const gpu::Probe probe = gpu::probe(card); !probe.found) {
    throw std::runtime_error("wakeline_kernels cannot use cuda:" + std::to_string(card) + ": " + probe.description +
                             "; give arrays on the host, or install the package again where nvcc is found");
  }
  usable.insert(card);
}

}  // namespace

CardScope::CardScope(int card) : card_(card), before_(card) {
  if (card == host_card) return;
  try {
    before_ = gpu::current_card();
  } catch (const std::exception&) {
    // The probe has the better message.
    probe_once(card);
    throw;
  }
  probe_once(card);
  gpu::use_card(card);
}

CardScope::~CardScope() {
  if (before_ != card_) gpu::use_card(before_);
}

}  // namespace wakeline::python
