#include "kernels/imaging/factorised/subaperture.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "kernels/imaging/factorised/merge.hpp"

namespace wakeline::imaging {
namespace {

/// Fewer pulses are not worth merging.
constexpr std::size_t min_merged_pulses = 16;
/// The pulses' carriers may differ by this many turns a segment, and their segments' lengths by this fraction.
constexpr double max_mismatch = 0.005;

void add_scaled(Antennas& sum, const Antennas& part, double factor) {
  for (Vec3 Antennas::* const vector :
       {&Antennas::tx, &Antennas::rx, &Antennas::drift, &Antennas::axis, &Antennas::along, &Antennas::coupling_m})
    sum.*vector = sum.*vector + part.*vector * factor;
  sum.time_s += part.time_s * factor;
}

Subaperture::Deviation deviation(const Antennas& a, const Antennas& b) {
  return {std::max({length(a.tx - b.tx), length(a.rx - b.rx), length(a.coupling_m - b.coupling_m)}),
          length(a.drift - b.drift), length(a.axis - b.axis) + length(a.along - b.along),
          std::abs(a.time_s - b.time_s)};
}

constexpr std::array deviation_parts{&Subaperture::Deviation::position_m, &Subaperture::Deviation::drift,
                                     &Subaperture::Deviation::direction_rad, &Subaperture::Deviation::time_s};

}  // namespace

Subaperture::Subaperture(std::span<const CompressedPulse> pulses) : pulses_(pulses) {
  const auto is_alike = [&](const CompressedPulse& pulse) {
    const double limit = max_mismatch * middle().segments_per_m;
    return std::abs(pulse.turns_per_m - middle().turns_per_m) < limit &&
           std::abs(pulse.segments_per_m - middle().segments_per_m) < limit;
  };
  can_merge_ = pulses.size() >= min_merged_pulses && pulses.size() <= max_merged_pulses &&
               std::ranges::all_of(pulses, is_alike) && find_positions();
  if (can_merge_) fit();
}

bool Subaperture::find_positions() {
  const Antennas& first = pulses_.front().antennas;
  const Antennas& last = pulses_.back().antennas;
  for (const CompressedPulse& pulse : pulses_) {
    positions_.push_back(dot(pulse.antennas.tx - first.tx, last.tx - first.tx) +
                         dot(pulse.antennas.rx - first.rx, last.rx - first.rx));
  }
  const auto [low, high] = std::ranges::minmax(positions_);
  for (double& u : positions_) u = (2 * u - low - high) / (high - low);
  return high > low;
}

void Subaperture::fit() {
  const auto powers = [](double u) { return Eigen::Vector4d(1, u, u * u, u * u * u); };
  // The small diagonal settles the fit of pulses that stand at fewer than four places.
  Eigen::Matrix4d normal = Eigen::Vector4d(0, 0, 1e-9, 1e-9).asDiagonal();
  for (const double u : positions_) normal += powers(u) * powers(u).transpose();
  const Eigen::LDLT<Eigen::Matrix4d> solver(normal);
  for (std::size_t i = 0; i < pulses_.size(); ++i) {
    const Eigen::Vector4d shares = solver.solve(powers(positions_[i]));
    Antennas offset = pulses_[i].antennas;
    add_scaled(offset, middle().antennas, -1);
    for (int term = 0; term < terms; ++term) {
      add_scaled(coefficients_[term], offset, shares[term]);
      first_terms_m_[term] += (pulses_[i].first_m - middle().first_m) * shares[term];
    }
  }
  first_terms_m_[0] += middle().first_m;
  add_scaled(coefficients_[0], middle().antennas, 1);

  const Antennas centre = at(0);
  for (std::size_t i = 0; i < pulses_.size(); ++i) {
    first_deviation_m_ = std::max(first_deviation_m_, std::abs(pulses_[i].first_m - first_m(positions_[i])));
    max_segments_per_m_ = std::max(max_segments_per_m_, pulses_[i].segments_per_m);
    carrier_deviation_turns_per_m_ =
        std::max(carrier_deviation_turns_per_m_, std::abs(pulses_[i].turns_per_m - middle().turns_per_m));
    const Deviation from_fit = deviation(pulses_[i].antennas, at(positions_[i]));
    const Deviation from_centre = deviation(pulses_[i].antennas, centre);
    for (double Deviation::* const part : deviation_parts) {
      residual_.*part += from_fit.*part * from_fit.*part / static_cast<double>(pulses_.size());
      reach_.*part = std::max(reach_.*part, from_centre.*part);
    }
  }
  for (double Deviation::* const part : deviation_parts) residual_.*part = std::sqrt(residual_.*part);
}

Antennas Subaperture::at(double u) const {
  Antennas antennas{};
  for (double power = 1; const Antennas& coefficient : coefficients_) {
    add_scaled(antennas, coefficient, power);
    power *= u;
  }
  for (Vec3* const direction : {&antennas.axis, &antennas.along}) {
    if (*direction != Vec3{}) *direction = unit(*direction);
  }
  return antennas;
}

double Subaperture::first_m(double u) const {
  return first_terms_m_[0] + u * (first_terms_m_[1] + u * (first_terms_m_[2] + u * first_terms_m_[3]));
}

void Subaperture::add_nodes(const NodeSets& sets, int count, std::vector<Antennas>& antennas,
                            std::vector<float>& weights) const {
  for (const double u : NodeSets::positions(count)) antennas.push_back(at(u));
  sets.add_weights(count, positions_, weights);
}

}  // namespace wakeline::imaging
