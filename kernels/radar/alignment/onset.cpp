#include "kernels/radar/alignment/onset.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace wakeline::radar {
namespace {

/// The profile is read at points 0.8 resolutions apart, from five resolutions before the peak.
constexpr std::size_t onset_points = 12;
constexpr double point_resolutions = 0.8;
constexpr double resolutions_before = 5;

/// Onsets are tried from four resolutions before the peak to one after it, and clutter lies up to six resolutions after
/// it.
constexpr std::size_t steps_per_resolution = 12;
constexpr std::size_t onset_count = 5 * steps_per_resolution;
constexpr std::size_t path_count = 10 * steps_per_resolution;
constexpr std::size_t peak_step = 4 * steps_per_resolution;
constexpr std::size_t clutter_stride = 3;

using Reading = std::array<DoubleComplex, onset_points>;

DoubleComplex inner(const Reading& a, const Reading& b) {
  DoubleComplex sum{};
  for (std::size_t i = 0; i < onset_points; ++i) sum = multiply_add(conj(a[i]), b[i], sum);
  return sum;
}

/// The logarithm of a reading's probability, as random components are added to white noise (Sherman and Morrison).
class Evidence {
 public:
  Evidence(const Reading& measured, double noise)
      : measured_(measured), log_(-inner(measured, measured).re / noise - onset_points * std::log(noise)) {
    for (std::size_t i = 0; i < onset_points; ++i) inverse_[i][i].re = 1 / noise;
  }

  /// What it would be with one more component, at the best of some powers.
  double with(const Reading& shape, std::span<const double> powers) const {
    const Reading whitened = times_inverse(shape);
    const double own = inner(shape, whitened).re;
    const double match = norm(inner(whitened, measured_));
    double best = -std::numeric_limits<double>::infinity();
    for (const double power : powers)
      best = std::max(best, power * match / (1 + power * own) - std::log1p(power * own));
    return log_ + best;
  }

  /// The power that such a component most likely has in the reading.
  double fitted_power(const Reading& shape, double power) const {
    const Reading whitened = times_inverse(shape);
    return norm(inner(whitened, measured_) * (power / (1 + power * inner(shape, whitened).re)));
  }

  /// Returns the new logarithm.
  double add(const Reading& shape, double power) {
    log_ = with(shape, {&power, 1});
    const Reading whitened = times_inverse(shape);
    const double scale = -power / (1 + power * inner(shape, whitened).re);
    for (std::size_t i = 0; i < onset_points; ++i) {
      for (std::size_t j = 0; j < onset_points; ++j)
        inverse_[i][j] = multiply_add(conj(whitened[i]) * scale, whitened[j], inverse_[i][j]);
    }
    return log_;
  }

 private:
  /// The inverse is Hermitian, and is stored as its conjugate.
  Reading times_inverse(const Reading& shape) const {
    Reading product{};
    for (std::size_t i = 0; i < onset_points; ++i) product[i] = inner(inverse_[i], shape);
    return product;
  }

  Reading measured_;
  std::array<Reading, onset_points> inverse_{};
  double log_;
};

/// Raises the logarithm of each onset within a resolution before a loud path to its evidence as a weak first path.
void weigh_precursors(Evidence evidence, const std::vector<Reading>& paths, std::size_t loud, double peak_power,
                      std::vector<double>& logs) {
  // Over the twelve onsets, a building is taken to be louder than the transmitter at about one site in four.
  constexpr double prior_of_onset = 0.03;
  // This is 24 dB under the peak.
  constexpr double min_power = 0.004;
  const std::array powers{0.3 * peak_power, 0.03 * peak_power};
  const double without = evidence.add(paths[loud], peak_power);
  for (std::size_t onset = loud - steps_per_resolution; onset < loud; ++onset) {
    const double with = evidence.with(paths[onset], powers);
    // A weaker precursor is no evidence of a direct signal, since unequal filters make those too.
    const bool is_weak = with > without && evidence.fitted_power(paths[onset], powers[1]) < min_power * peak_power;
    logs[onset] = std::max(logs[onset], (is_weak ? without : with) + std::log(prior_of_onset));
  }
}

/// Raises each onset's logarithm to its evidence with clutter of this power, from a third of a resolution behind it or
/// from 1.5. An onset within half a resolution of the peak may also be a building, which has the direct signal before
/// it.
void weigh_onsets(Evidence evidence, const std::vector<Reading>& paths, double peak_power, double clutter_power,
                  std::vector<double>& logs, std::vector<double>& precursor_logs) {
  const std::array powers{peak_power, 0.1 * peak_power, 0.01 * peak_power};
  for (std::size_t next = path_count; next-- > 0;) {
    if (next % clutter_stride == 0) evidence.add(paths[next], clutter_power);
    for (const std::size_t gap : {steps_per_resolution / 3, 3 * steps_per_resolution / 2}) {
      if (next < gap || next - gap >= onset_count) continue;
      const std::size_t onset = next - gap;
      logs[onset] = std::max(logs[onset], evidence.with(paths[onset], powers));
      if (2 * std::max(onset, peak_step) - 2 * std::min(onset, peak_step) <= steps_per_resolution)
        weigh_precursors(evidence, paths, onset, peak_power, precursor_logs);
    }
  }
}

}  // namespace

OnsetPosterior::OnsetPosterior(const DelayProfile& profile, int peak)
    : first_(peak - 4 * profile.resolution),
      step_(profile.resolution / steps_per_resolution),
      weights_(onset_count, -std::numeric_limits<double>::infinity()),
      precursor_weights_(weights_) {
  const auto read = [&](const LagSeries& series, double delay) {
    Reading reading{};
    for (std::size_t i = 0; i < onset_points; ++i) {
      const Phasor value = series.at(
          peak + (static_cast<double>(i) * point_resolutions - resolutions_before) * profile.resolution - delay);
      reading[i] = {value.real(), value.imag()};
    }
    return reading;
  };
  std::vector<Reading> paths;
  for (std::size_t i = 0; i < path_count; ++i) paths.push_back(read(profile.kernel, lag_of(i)));
  const Reading measured = read(profile.response, 0);
  double peak_power = 0;
  for (const DoubleComplex& value : measured) peak_power = std::max(peak_power, norm(value));

  // The second error is that of receivers whose filters differ.
  for (const double error : {3e-6, 3e-4}) {
    for (const double clutter : {1e-4, 1e-2, 0.3}) {
      weigh_onsets({measured, 2 * profile.noise + error * peak_power}, paths, peak_power, clutter * peak_power,
                   weights_, precursor_weights_);
    }
  }
  const double highest = std::ranges::max(weights_);
  for (double& weight : weights_) weight = std::exp(weight - highest);
  const double highest_precursor = std::ranges::max(precursor_weights_);
  for (double& weight : precursor_weights_) weight = std::exp(weight - std::max(highest, highest_precursor));
}

double OnsetPosterior::likeliest() const { return lag_of(std::ranges::max_element(weights_) - weights_.begin()); }

double OnsetPosterior::plausibility(double lag) const {
  double highest = 0;
  for (std::size_t i = 0; i < weights_.size(); ++i)
    highest = std::max(highest, std::abs(lag_of(i) - lag) < 1.5 * step_ ? weights_[i] : 0);
  return highest;
}

double OnsetPosterior::spread_of(const std::vector<double>& weights, double lag) const {
  double square = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) square += weights[i] * (lag_of(i) - lag) * (lag_of(i) - lag);
  return std::sqrt(square / (std::reduce(weights.begin(), weights.end()) + 1e-300));
}

double OnsetPosterior::hidden_spread_about(double lag) const {
  // The receivers' filters can always be to blame instead, so the probability is at most this.
  constexpr double max_probability = 0.5;
  const double hidden = std::reduce(precursor_weights_.begin(), precursor_weights_.end());
  const double probability = hidden / (hidden + std::reduce(weights_.begin(), weights_.end()));
  return std::sqrt(std::min(probability, max_probability)) * spread_of(precursor_weights_, lag);
}

}  // namespace wakeline::radar
