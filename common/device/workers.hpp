#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/device/device.hpp"
#include "common/device/lane_thread.hpp"
#include "common/device/slot.hpp"

namespace wakeline {

/// The work of a stateless device on one bunch. There is one Worker for each bunch in flight.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Queues uploads, kernels and downloads on the slot's stream. Throwing BadMessage drops this input alone.
  virtual void start(const Bunch& input, Slot& slot) = 0;

  /// Emits one successor of `input` on each topic that is wanted. The slot's stream is done by then.
  virtual void finish(const Bunch& input, Slot& slot) = 0;
};

/// A Worker whose bunch goes back and forth between the host and the GPU. Its bunches in flight have a thread each, so
/// that they do not wait for each other's passes.
class MultiPassWorker : public Worker {
 public:
  /// Runs between `start` and `finish`, beside the other bunches' calls. It must not use the context.
  virtual void compute(const Bunch& input, Slot& slot) = 0;
};

/// The lanes that a worker may use, when `used` lanes have brought its spare memory down from `first_bytes` to
/// `spare_bytes`. Each look at the memory empties the pipeline, so this is up to twice as many.
std::size_t affordable_lanes(std::size_t used, std::size_t first_bytes, std::size_t spare_bytes);

/// Keeps several bunches in flight, so that upload, computation and download overlap, and emits them in order.
class WorkerRing : public Device {
 public:
  WorkerRing(Context& context, const std::function<std::unique_ptr<Worker>()>& make);

  void process(const Bunch& input) override;
  void idle() override;
  bool busy() const override { return !flying_.empty(); }
  void finish(const std::vector<Bunch>& ends) override;

 protected:
  /// A device may have more bunches in flight than `in_flight`, as far as memory goes, by adding workers.
  void add_lane(std::unique_ptr<Worker> worker);
  std::size_t lanes() const { return lanes_.size(); }

 private:
  struct Lane {
    Slot slot;
    std::unique_ptr<Worker> worker;
    Bunch input;
    std::future<void> computed;
    std::unique_ptr<LaneThread> thread;

    Lane(Backend backend, std::unique_ptr<Worker> own) : slot(backend), worker(std::move(own)) {}
    bool is_done();
  };

  void compute(Lane& lane);
  void finish_oldest();
  void close_spare_lanes();

  Backend backend_;
  std::size_t first_spare_bytes_;
  std::size_t allowed_lanes_ = 0;
  std::deque<Lane> lanes_;
  std::vector<Lane*> free_;
  std::deque<Lane*> flying_;
};

/// The device that runs a type of Worker, which is constructed from the settings and the context.
template <class Work>
class Workers : public WorkerRing {
 public:
  template <class Settings>
  Workers(const Settings& settings, Context& context)
      : WorkerRing(context, [&] { return std::make_unique<Work>(settings, context); }) {}
};

}  // namespace wakeline
