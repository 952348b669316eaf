#pragma once

#include <spdlog/fwd.h>

#include "kernels/radar/intervals/synchroniser.hpp"
#include "services/payloads/sample_queue.hpp"

namespace wakeline::radar {

/// Gives a synchroniser the samples of a queue, and logs what it finds with their times.
class QueuedRun : public intervals::SampleRun, public intervals::AlignmentListener {
 public:
  QueuedRun(SampleQueue& queue, spdlog::logger& log) : queue_(queue), log_(log) {}

  std::int64_t start() const override { return queue_.start(); }
  std::int64_t end() const override { return queue_.end(); }
  void read(int channel, std::int64_t first, std::span<Complex> into) override;

  void slipped(std::int64_t position, std::int64_t from_offset, std::int64_t to_offset) override;
  void surveillance_is_early(std::int64_t samples) override;
  void look_unrelated(std::int64_t position, int max_offset) override;
  void look_swapped(std::int64_t position) override;

 private:
  SampleQueue& queue_;
  spdlog::logger& log_;
};

}  // namespace wakeline::radar
