#include "kernels/radar/cleaning/surveillance_channel.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "kernels/radar/cleaning/follow.hpp"

namespace wakeline::radar {

void SurveillanceChannel::reset(std::span<const Complex> received, const Drift& aligned) {
  received_ = received;
  aligned_ = aligned;
  errors_ = {};
  clock_ = aligned.clock;
  may_follow_ = true;
  holds_drift_ = follows_phase_ = has_echoes_ = false;
  reset_track();
}

/// The phase that undoes the aligner's carrier offset.
double SurveillanceChannel::carrier_phase(double position) const {
  return -2 * std::numbers::pi * aligned_.carrier * (position - settings_.samples / 2.0);
}

void SurveillanceChannel::reset_track() {
  track_.reset(settings_.samples, settings_.phase_block);
  if (aligned_.carrier != 0) track_.multiply([&](double position) { return LogGain{carrier_phase(position)}; });
}

void SurveillanceChannel::correct(const DoubleComplex* sum, Stream& stream) {
  if (corrected_.size() == 0) corrected_ = Buffer<Complex>(backend_, settings_.samples);
  if (clock_ != 0) {
    if (!resampler_) resampler_.emplace(backend_, Resampler::Band::inner);
    resampler_->resample(received_, margin() - clock_ * settings_.samples / 2, clock_, corrected_.span(), stream);
  }
  gain_ = track_.upload(stream);
  stream.run(CorrectStep{clock_ != 0 ? corrected_.data() : received().data(), sum, settings_.samples, errors_, gain_,
                         has_echoes_ ? echoes_.data() : nullptr, corrected_.span()});
}

void SurveillanceChannel::hold_drift() {
  holds_drift_ = true;
  follows_phase_ = false;
  clock_ = aligned_.clock;
  reset_track();
}

Complex* SurveillanceChannel::echoes(Stream& stream) {
  if (echoes_.size() == 0) echoes_ = Buffer<Complex>(backend_, settings_.samples);
  if (!std::exchange(has_echoes_, true)) stream.zero(echoes_.data(), echoes_.span().size_bytes());
  may_follow_ = true;
  return echoes_.data();
}

bool SurveillanceChannel::follow(std::span<const BlockSums> blocks, bool has_direct_signal) {
  if (!may_follow_ || holds_drift_) return false;
  // Only the aligner gives a margin. Without it, a direct signal may have any carrier.
  const bool has_turned = follow_phase(blocks, margin() == 0 && has_direct_signal);
  return (may_follow_ && follow_clock(blocks)) || has_turned;
}

bool SurveillanceChannel::follow_phase(std::span<const BlockSums> blocks, bool may_turn) {
  constexpr double max_cycles = 0.75;
  // The settings' block suits clutter of this strength. Against more, a smaller wander shows, and needs a shorter
  // block.
  constexpr double usual_clutter_over_noise = 500;
  constexpr double min_block = 16;
  const auto curve = phase_against_fit(blocks, [&](double first, double count) {
    return carrier_phase(first + count / 2) - track_.mean_phase(first, count);
  });
  if (!curve) return false;
  track_.multiply([&](double position) { return LogGain{-curve->at(position).phase}; });
  // A phase that leaves the known carrier follows an echo that is stronger than the clutter.
  may_follow_ = may_turn || std::abs(drift().carrier - aligned_.carrier) * settings_.samples <= max_cycles;
  if (!may_follow_) {
    reset_track();
    return true;
  }
  follows_phase_ = true;
  const FitSums total = total_of(blocks);
  const double block = settings_.phase_block * std::sqrt(usual_clutter_over_noise * total.residual / total.fit);
  while (track_.block() > std::max(min_block, std::numbers::sqrt2 * block)) track_.halve_block();
  return true;
}

bool SurveillanceChannel::follow_clock(std::span<const BlockSums> blocks) {
  const double max_clock = 2.0 * (margin() - ResampleStep::taps / 2.0) / settings_.samples;
  // Where the aligner has seen no drift at all, a walk is that of a slow aircraft.
  const double walk = max_clock > 0 && !aligned_.is_none() ? walk_against_fit(blocks) : 0;
  if (walk != 0) clock_ = std::clamp(clock_ + walk / settings_.samples, -max_clock, max_clock);
  return walk != 0;
}

}  // namespace wakeline::radar
