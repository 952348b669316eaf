#pragma once

#include "common/device/device.hpp"
#include "services/iq/sample_queue.hpp"

namespace wakeline {

/// An ordered device that cuts a stream of samples into windows for stateless workers. No window spans a gap.
class Cutter : public Device {
 public:
  void process(const Bunch& input) final {
    // An empty bunch stands for one that was dropped upstream. The next one's position shows the gap.
    if (input.is_bare_gap()) return;
    const v1::Samples samples = read_samples(input);
    const bool starts = !queue_.continues_with(input, samples);
    if (starts) end_run();
    queue_.push(input, samples);
    if (starts) start_run(samples);
    cut(false);
  }

  void recall(const Bunch& input) final {
    if (input.header.has_body()) queue_.recall(input, read_samples(input));
  }

  void finish(const std::vector<Bunch>& /*ends*/) final {
    end_run();
    conclude();
  }

 protected:
  SampleQueue& queue() { return queue_; }

 private:
  /// The first bunch of a run is in the queue. Throws InputError if such samples cannot be used.
  virtual void start_run(const v1::Samples& samples) = 0;

  /// Emits the windows that are complete or, once the run is over, all that there will be.
  virtual void cut(bool run_over) = 0;

  virtual void conclude() {}

  void end_run() {
    if (queue_.started()) cut(true);
    queue_.clear();
  }

  SampleQueue queue_;
};

}  // namespace wakeline
