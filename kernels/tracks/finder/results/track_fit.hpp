#pragma once

#include "kernels/tracks/finder/search/flight.hpp"
#include "kernels/tracks/finder/search/outlook.hpp"
#include "kernels/tracks/finder/search/passage.hpp"

/// The fit of a track's hits, which all finders share. The filter sweeps over them to and fro. Its last sweep runs
/// against the flight, so that it ends with the momentum that the particle came in with.
namespace wakeline::tracks {

class TrackFit {
 public:
  /// What a sweep is for.
  enum class Sweep : std::uint8_t { first, judging, outward, last };

  WAKELINE_HOST_DEVICE TrackFit(const TubeTable& table, int slot)
      : table_(table), view_(table.view), candidate_(view_.candidates[slot]), state_(candidate_.state) {
    const int partner = candidate_.continuation;
    const bool is_pair = partner != no_slot && view_.candidates[partner].continuation == slot &&
                         view_.candidates[partner].leader() == slot;
    if (!is_pair) {
      add_path(slot, true);
      return;
    }
    const Placement placement(candidate_, view_.candidates[partner]);
    if (placement.is_ahead) {
      state_ = view_.candidates[partner].state;
      state_.t0_ns = candidate_.state.t0_ns;
      if (!placement.is_aligned) state_.reverse();
    }
    add_path(placement.is_ahead ? slot : partner, placement.is_ahead || placement.is_aligned);
    add_path(placement.is_ahead ? partner : slot, !placement.is_ahead || placement.is_aligned);
  }

  /// Turns round, and takes the hits from the last to the first. A judging sweep also works out the score.
  template <bool may_judge>
  WAKELINE_HOST_DEVICE void sweep(Sweep kind) {
    state_.reverse();
    is_reversed_ = !is_reversed_;
    chi2_ = length_cm_ = score_ = log_likelihood_ = 0;
    used_ = stereo_ = 0;
    RecentTubes recent;  // NOLINT(misc-const-correctness): it changes only where the sweep may judge.
    const bool charges_silence =
        kind == Sweep::judging && (candidate_.rough || count_ < view_.settings.cuts.min_dense_hits);
    WAKELINE_ROLLED
    for (int step = 0; step < count_; ++step) {
      Entry& entry = entries_[is_reversed_ ? count_ - 1 - step : step];
      const Hit hit = view_.hits[entry.hit];
      const float arc_cm = arc_to(state_, view_.wires[entry.tube]);
      if constexpr (may_judge) {
        // A shorter step crosses no whole tube.
        if (charges_silence && step > 0 && arc_cm > 1.6F * view_.pitch_cm())
          score_ -= silence_before(table_, state_, recent, arc_cm - 0.3F * view_.pitch_cm());
        recent.add(hit.tube);
      }
      state_.traverse(arc_cm, kind == Sweep::last ? view_.material : view_.search_material,
                      kind == Sweep::last ? -1.F : (kind == Sweep::outward ? 1.F : 0.F));
      if (step == 0) start();
      length_cm_ += step > 0 ? arc_cm : 0;
      take(entry, hit, kind);
    }
  }

  /// Starts again with the axial hits alone. It fails if that changes nothing, or leaves too few.
  WAKELINE_HOST_DEVICE bool drop_stereo_hits() {
    const int before = count_;
    count_ = 0;
    for (int i = 0; i < before; ++i) {
      const Entry entry = entries_[i];
      if (view_.hits[entry.hit].kind == HitKind::axial)
        entries_[count_++] = {entry.hit, 0, 1e6F, static_cast<std::int8_t>(-entry.side), false, entry.tube};
    }
    state_ = candidate_.state;
    is_reversed_ = false;
    return count_ < before && count_ >= 4;
  }

  /// Many secondaries are slow protons, which lose far more than pions. This repeats the last sweep for one, and weighs
  /// the two results by their likelihoods.
  WAKELINE_HOST_DEVICE void allow_for_a_proton() {
    constexpr float proton_odds = 0.4F;
    const Material material = view_.material.for_a_proton();
    TrackState proton = outermost_;
    float log_likelihood = 0;
    float chi2 = 0;
    WAKELINE_ROLLED
    for (int step = 0; step < count_; ++step) {
      const Entry& entry = entries_[is_reversed_ ? count_ - 1 - step : step];
      const Hit hit = view_.hits[entry.hit];
      proton.traverse(arc_to(proton, view_.wires[entry.tube]), material, -1);
      if (!entry.is_used) continue;
      const Measurement measurement = measure(table_, proton, hit, entry.side, square(view_.sigma_cm(entry.hit)));
      const float variance = proton.update(measurement);
      log_likelihood += log_normal(measurement.residual, variance);
      chi2 += square(measurement.residual) / variance;
    }
    const float probability = 1 / (1 + std::exp(smaller(log_likelihood_ - log_likelihood, 30)) / proton_odds);
    if (!(chi2 < 1e9F)) return;
    state_.mix_with(proton, probability);
    chi2_ += probability * (chi2 - chi2_);
  }

  /// By what fraction the curvature grew along the latest sweep. It grows as a particle loses energy.
  WAKELINE_HOST_DEVICE float curvature_growth() const {
    return outermost_.circle.radius_cm() / state_.circle.radius_cm() - 1;
  }

  WAKELINE_HOST_DEVICE const TrackState& state() const { return state_; }
  WAKELINE_HOST_DEVICE float length_cm() const { return length_cm_; }
  WAKELINE_HOST_DEVICE float score() const { return score_ + log_likelihood_; }
  WAKELINE_HOST_DEVICE int size() const { return count_; }

  /// Writes the last sweep's result into the candidate, and the sides into the hits. It fails if the fit has.
  WAKELINE_HOST_DEVICE bool store(Candidate& into) const {
    const Hit& last = view_.hits[entries_[is_reversed_ ? 0 : count_ - 1].hit];
    if (used_ < 4 || !(chi2_ < 1e9F) || !(norm(state_.circle.point - last.position) < 1e4F)) return false;
    into.state = state_;
    into.length_cm = larger(length_cm_, 0);
    into.chi2 = chi2_;
    into.fitted_hits = static_cast<std::int16_t>(used_);
    into.stereo_hits = static_cast<std::int16_t>(stereo_);
    into.first_tube = last.tube;
    into.inner_fraction = 1;
    for (int i = 0; i < count_; ++i) {
      const Entry& entry = entries_[i];
      // The particle flew against the sweep.
      const int side = entry.is_used ? -entry.side : 0;
      view_.owners[entry.hit] = owner_code(slot_of(view_.owners[entry.hit]), side);
      const float own_variance = square(view_.sigma_cm(entry.hit));
      if (view_.residuals == nullptr || entry.side == 0 || entry.variance > 4 * own_variance) continue;
      const float residual_cm = static_cast<float>(entry.side) * entry.residual_cm;
      view_.residuals[entry.hit] = {residual_cm, residual_cm / std::sqrt(own_variance + entry.variance)};
    }
    return true;
  }

 private:
  /// A wire's distance from a track that crosses its tube is uniform, and has this deviation in radii.
  static constexpr float rough_sigma = 0.58F;
  /// A hit is left out if it is four deviations off the other hits, and two off those on either side alone.
  static constexpr float outlier_chi2 = 16;
  static constexpr float one_sided_outlier_chi2 = 4;

  struct alignas(16) Entry {
    int hit;
    /// These are as of the latest sweep: by how much the hit missed what the others gave, and the variance of that.
    float residual_cm;
    float variance;
    std::int8_t side;
    bool is_used;
    std::uint16_t tube;  ///< With this copy, the loads of the hit and of its wire do not wait for each other.
  };

  WAKELINE_HOST_DEVICE void add_path(int slot, bool in_order) {
    const Candidate& piece = view_.candidates[slot];
    RecentTubes recent;
    for (int i = 0; i < piece.size; ++i) {
      const PathHit step = view_.paths[slot].hits[in_order ? i : piece.size - 1 - i];
      const int hit = piece.seed + step.offset;
      if (slot_of(view_.owners[hit]) != slot || (step.side == 0 && !candidate_.rough)) continue;
      // A wire counts once, however often its tube has fired.
      if (candidate_.rough && recent.has(view_.hits[hit].tube)) continue;
      recent.add(view_.hits[hit].tube);
      const int side = candidate_.rough ? 0 : (in_order ? step.side : -step.side);
      entries_[count_++] = {hit, 0, 1e6F, static_cast<std::int8_t>(side), false, recent.tubes[0]};
    }
  }

  WAKELINE_HOST_DEVICE void start() {
    const float t0_variance = state_.covariance(parameter::t0, parameter::t0);
    loosen(view_, state_, false);
    // Wires alone tell nothing of the time.
    if (candidate_.rough) state_.covariance(parameter::t0, parameter::t0) = t0_variance;
    outermost_ = state_;
  }

  WAKELINE_HOST_DEVICE void take(Entry& entry, const Hit& hit, Sweep kind) {
    const bool is_skewed = hit.kind == HitKind::skewed;
    const float own_variance = candidate_.rough      ? square(rough_sigma * view_.radius_cm())
                               : kind == Sweep::last ? square(view_.sigma_cm(entry.hit))
                                                     : search_variance(view_, entry.hit, is_skewed);
    int side = -entry.side;
    Measurement measurement = measure(table_, state_, hit, side, own_variance);
    const float ahead_variance = state_.predicted_variance(measurement.row) + 1e-10F;

    // The sweep before has told what the hits that are still to come make of this one.
    float behind_cm = -entry.residual_cm;
    const float weight = ahead_variance / (ahead_variance + entry.variance);
    const float variance = weight * entry.variance;
    float residual_cm = measurement.residual + weight * (behind_cm - measurement.residual);
    const float flip_cm = -2 * static_cast<float>(side) * table_.isochrone_cm(table_.time_of(hit.time), state_.t0_ns);
    const bool has_both_sides = kind == Sweep::last || kind == Sweep::outward;
    if (has_both_sides && variance < 4 * own_variance && std::fabs(residual_cm + flip_cm) < std::fabs(residual_cm)) {
      side = -side;
      measurement.residual += flip_cm;
      measurement.row[parameter::t0] *= -1;
      residual_cm += flip_cm;
      behind_cm += flip_cm;
    }
    const auto is_off = [&](float miss_cm, float miss_variance) WAKELINE_INLINED {
      return square(miss_cm) > one_sided_outlier_chi2 * (miss_variance + own_variance) ||
             miss_variance > 25 * own_variance;
    };
    // The walk has passed each hit, and a cluster's hits all belong to it.
    entry.is_used = kind == Sweep::first || candidate_.is_cluster ||
                    !(square(residual_cm) > outlier_chi2 * (variance + own_variance) &&
                      is_off(measurement.residual, ahead_variance) && is_off(behind_cm, entry.variance));
    entry.side = static_cast<std::int8_t>(side);
    entry.residual_cm = kind == Sweep::last ? residual_cm : measurement.residual;
    entry.variance = kind == Sweep::last ? variance : ahead_variance;
    if (!entry.is_used) {
      score_ += std::log(view_.settings.cuts.silence_probability);
      return;
    }
    const float total_variance = state_.update(measurement);
    chi2_ += square(measurement.residual) / total_variance;
    ++used_;
    stereo_ += is_skewed ? 1 : 0;
    // A normal distribution fits a uniform one less well than that fits itself, by this much.
    constexpr float uniform_gain = 0.18F;
    log_likelihood_ += log_normal(measurement.residual, total_variance);
    score_ += (candidate_.rough ? uniform_gain : 0) - view_.log_densities[entry.hit];
  }

  const TubeTable& table_;
  const FinderView& view_;
  const Candidate& candidate_;
  TrackState state_;
  TrackState outermost_;  ///< The state with which the latest sweep began.
  bool is_reversed_ = false;
  int count_ = 0;
  int used_ = 0;
  int stereo_ = 0;
  float chi2_ = 0;
  float length_cm_ = 0;
  float score_ = 0;
  float log_likelihood_ = 0;
  std::array<Entry, std::size_t{2} * max_path_hits> entries_;
};

}  // namespace wakeline::tracks
