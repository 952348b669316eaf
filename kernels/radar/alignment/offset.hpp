#pragma once

#include <optional>
#include <span>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/radar/input/energy.hpp"

namespace wakeline::radar {

struct OffsetEstimate {
  /// The samples by which a strong path is late in the surveillance channel. It is empty if the channels are unrelated.
  std::optional<int> offset;
  bool echoes_come_early = false;  ///< That is so if the channels are swapped, and has other causes too.
  bool moved = false;              ///< The current offset is far worse than this one.
  DoubleComplex coherence{};       ///< The normalised correlation at the offset.
};

/// Finds the offset between two channels from a few short stretches, or probes, so its cost does not grow with an
/// interval. It runs on the CPU: its caller waits for each answer, and a GPU that serves the workers too gives that
/// only after their turn.
class OffsetFinder {
 public:
  /// `span` is the length over which the probes will be spread, and `min_size` that of their transforms.
  OffsetFinder(int max_offset, int span, unsigned min_size = 32768);

  int max_offset() const { return max_offset_; }

  int probes() const { return probes_; }

  /// The number of a probe's reference samples. Its surveillance samples start `max_offset` earlier and end as much
  /// later.
  int probe_length() const { return length_; }

  /// Where the caller puts a probe's samples before each `find`. All finders of one thread share that memory.
  std::span<Complex> reference(int probe);
  std::span<Complex> surveillance(int probe);

  /// `current` is kept while a path is there, so that neither a path between two samples nor two paths of one strength
  /// make the offset flicker.
  OffsetEstimate find(std::optional<int> current);

 private:
  std::span<Complex> rows() const;

  int max_offset_;
  int size_;
  int length_;
  int probes_;
  EnergyMeter meter_;
  Fft forward_;
  Fft inverse_;
};

}  // namespace wakeline::radar
