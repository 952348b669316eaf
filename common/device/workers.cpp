#include "common/device/workers.hpp"

#include "common/device/start_afresh.hpp"
#include "common/link/shared_pool.hpp"

namespace wakeline {

std::size_t affordable_lanes(std::size_t used, std::size_t first_bytes, std::size_t spare_bytes) {
  // So many lanes overlap upload, computation and download. Further ones must leave half of the memory to others.
  constexpr std::size_t overlapping_lanes = 4;
  if (used == 0) return 1;
  const std::size_t lane_bytes = (first_bytes - std::min(first_bytes, spare_bytes)) / used;
  std::size_t lanes = used;
  // There must be room for two: lanes take some of their memory only as they finish, or as their bunches grow.
  for (; lanes < 2 * used && spare_bytes >= 2 * lane_bytes; ++lanes, spare_bytes -= lane_bytes) {
    if (lanes >= overlapping_lanes && 2 * spare_bytes < first_bytes) break;
  }
  return lanes;
}

WorkerRing::WorkerRing(Context& context, const std::function<std::unique_ptr<Worker>()>& make)
    : backend_(context.backend()), first_spare_bytes_(spare_bytes(backend_)) {
  for (int i = 0; i < context.in_flight(); ++i) add_lane(make());
}

/// Lanes that have been used are taken first, since they have their memory.
void WorkerRing::add_lane(std::unique_ptr<Worker> worker) {
  free_.insert(free_.begin(), &lanes_.emplace_back(backend_, std::move(worker)));
}

/// A lane takes its memory when it is first used. Those that would not fit are given up.
void WorkerRing::close_spare_lanes() {
  if (flying_.size() < allowed_lanes_ || free_.empty()) return;
  for (const Lane* lane : flying_) {
    if (lane->computed.valid()) lane->computed.wait();
  }
  const std::size_t used = allowed_lanes_;
  allowed_lanes_ = affordable_lanes(used, first_spare_bytes_, spare_bytes(backend_));
  if (allowed_lanes_ == used) free_.clear();
}

void WorkerRing::process(const Bunch& input) {
  close_spare_lanes();
  if (free_.empty()) finish_oldest();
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
  compute(lane);
  idle();
}

void WorkerRing::compute(Lane& lane) {
  auto* const worker = dynamic_cast<MultiPassWorker*>(lane.worker.get());
  if (worker == nullptr) return;
  if (lanes_.size() == 1) return worker->compute(lane.input, lane.slot);
  if (!lane.thread) lane.thread = std::make_unique<LaneThread>(backend_);
  lane.computed = lane.thread->run([worker, &lane] { worker->compute(lane.input, lane.slot); });
}

bool WorkerRing::Lane::is_done() {
  if (computed.valid() && computed.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  return slot.stream().done();
}

void WorkerRing::finish_oldest() {
  Lane& lane = *flying_.front();
  if (lane.computed.valid()) lane.computed.get();
  lane.slot.stream().wait();
  if (!std::ranges::all_of(lane.input.arrays, SharedPool::is_intact))
    throw StartAfresh{
        fmt::format("bunch {} of {} was given up by its sender", lane.input.header.sequence(), lane.input.topic)};
  lane.worker->finish(lane.input, lane.slot);
  lane.input = {};
  flying_.pop_front();
  free_.push_back(&lane);
}

void WorkerRing::idle() {
  while (busy() && flying_.front()->is_done()) finish_oldest();
}

void WorkerRing::finish(const std::vector<Bunch>& /*ends*/) {
  while (busy()) finish_oldest();
}

}  // namespace wakeline
