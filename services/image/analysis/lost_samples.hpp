#pragma once

#include <cmath>
#include <cstdint>
#include <mutex>
#include <set>
#include <span>

namespace wakeline::image {

/// Counts the samples that are not finite, and so count as 0. Any thread may call it, and a pulse may be read twice.
class LostSamples {
 public:
  /// Each sample has `parts` floats.
  void count(std::int64_t pulse, std::span<const float> values, std::size_t parts) {
    int has_any = 0;
    for (const float value : values) has_any |= std::isfinite(value) ? 0 : 1;
    if (has_any == 0) return;
    std::int64_t lost = 0;
    for (std::size_t i = 0; i < values.size(); i += parts)
      lost += std::isfinite(values[i]) && std::isfinite(values[i + parts - 1]) ? 0 : 1;
    const std::scoped_lock lock(mutex_);
    total_ += pulses_.insert(pulse).second ? lost : 0;
  }

  std::int64_t total() const {
    const std::scoped_lock lock(mutex_);
    return total_;
  }

 private:
  mutable std::mutex mutex_;
  std::set<std::int64_t> pulses_;
  std::int64_t total_ = 0;
};

}  // namespace wakeline::image
