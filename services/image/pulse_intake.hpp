#pragma once

#include "services/image/input/pulses.hpp"

namespace wakeline::image {

/// Unpacks a device's stream of pulses, and notes its gaps and what its first block says of the collection.
class PulseIntake {
 public:
  /// The block has no pulses if the bunch is only a gap. Throws BadMessage.
  PulseBlock unpack(const Bunch& input) {
    follows_gap_ = follows_gap_ || input.header.gap();
    if (input.is_bare_gap()) return {};
    PulseBlock block = PulseBlock::of(input);
    if (has_begun_ && !block.pulses.empty() &&
        block.info.origin().SerializeAsString() != info_.origin().SerializeAsString())
      throw BadMessage("its origin is not that of the pulses so far");
    return block;
  }

  /// Whether there was a gap since the last block that was accepted.
  bool follows_gap() const { return follows_gap_; }

  void accept(const PulseBlock& block) {
    if (!std::exchange(has_begun_, true)) info_ = block.info;
    follows_gap_ = false;
  }

  const v1::Pulses& info() const { return info_; }
  void keep(Archive& archive) { archive(info_, has_begun_, follows_gap_); }

 private:
  v1::Pulses info_;
  bool has_begun_ = false;
  bool follows_gap_ = false;
};

}  // namespace wakeline::image
