#include "common/device/workers.hpp"

namespace wakeline {

WorkerRing::WorkerRing(Context& context, const std::function<std::unique_ptr<Worker>()>& make) {
  for (int i = 0; i < context.in_flight(); ++i) free_.push_back(&lanes_.emplace_back(context.backend(), make()));
}

void WorkerRing::process(const Bunch& input) {
  if (free_.empty()) land_oldest();
  Lane& lane = *free_.back();
  lane.slot.reset();
  try {
    lane.worker->start(input, lane.slot);
  } catch (const BadMessage&) {
    // The runtime emits empty results for this input, and they must follow those of the earlier ones.
    lane.slot.stream().wait();
    finish({});
    throw;
  }
  lane.input = input;
  free_.pop_back();
  flying_.push_back(&lane);
  idle();
}

void WorkerRing::land_oldest() {
  Lane& lane = *flying_.front();
  lane.slot.stream().wait();
  lane.worker->finish(lane.input, lane.slot);
  lane.input = {};
  flying_.pop_front();
  free_.push_back(&lane);
}

void WorkerRing::idle() {
  while (busy() && flying_.front()->slot.stream().done()) land_oldest();
}

void WorkerRing::finish(const std::vector<Bunch>& /*ends*/) {
  while (busy()) land_oldest();
}

}  // namespace wakeline
