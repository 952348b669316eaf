#include "kernels/radar/detection/array.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/geometry/constants.hpp"

namespace wakeline::radar {
namespace {

using geometry::degree;
using std::numbers::pi;

/// Aircraft are looked for up to 85° above the horizon, and most are low: the prior falls by e in every 10°.
constexpr int planar_elevations = 18;
constexpr double elevation_step_deg = 5;
constexpr double elevation_scale_deg = 10;

/// Airliners cruise below this height.
constexpr double max_target_height_m = 13e3;

constexpr double min_beam_gain = 0.89;

/// The angle from the first antenna to the last, if all lie within a twentieth of a wavelength of that line.
std::optional<double> line_direction(const std::vector<ArrayAntenna>& antennas) {
  const ArrayAntenna& first = antennas.front();
  const double direction = std::atan2(antennas.back().east - first.east, antennas.back().north - first.north);
  const bool is_line = std::ranges::all_of(antennas, [&](const ArrayAntenna& antenna) {
    return std::abs((antenna.east - first.east) * std::cos(direction) -
                    (antenna.north - first.north) * std::sin(direction)) < 0.05;
  });
  return is_line ? std::optional(direction) : std::nullopt;
}

double beam_gain(const AntennaArray::Steering& beam, const AntennaArray::Steering& direction) {
  std::complex<double> sum;
  for (std::size_t i = 0; i < beam.size(); ++i) sum += beam[i] * std::conj(direction[i]);
  return std::norm(sum) / static_cast<double>(beam.size() * beam.size());
}

}  // namespace

std::optional<double> ArraySettings::broadside() const {
  const auto along = antennas.empty() ? std::nullopt : line_direction(antennas);
  if (!along) return std::nullopt;
  const double left = *along - pi / 2;
  return std::cos(facing.value_or(left) - left) >= 0 ? left : left + pi;
}

/// The target lies on a cone about the line, anywhere from the horizon up to where its range would put it too high.
double elevation_error_deg(const Bearing& apparent, double broadside, double range_m) {
  constexpr int steps = 32;
  const double off_deg = std::hypot(std::remainder(apparent.deg - broadside / degree, 360), apparent.sigma_deg);
  const double off = std::min(off_deg, 90.0) * degree;
  // No target is nearer to the receiver than half its bistatic range.
  const double radius_m = 0.5 * range_m * std::cos(off);
  const double max_roll = radius_m > max_target_height_m ? std::asin(max_target_height_m / radius_m) : pi / 2;
  double variance = 0;
  for (int step = 0; step < steps; ++step) {
    const double roll = max_roll * (step + 0.5) / steps;
    variance += std::pow(std::atan2(std::sin(off), std::cos(off) * std::cos(roll)) - off, 2) / steps;
  }
  return std::sqrt(variance) / degree;
}

AntennaArray::AntennaArray(ArraySettings settings) : settings_(std::move(settings)), broadside_(settings_.broadside()) {
  // A line cannot tell a bearing from an elevation, so it searches only the horizon.
  if (!broadside_) elevations_ = planar_elevations;
  if (broadside_ && settings_.facing) settings_.facing = broadside_;
  if (settings_.facing) {
    first_deg_ = *settings_.facing / degree - 90;
    bearings_ = 181;
  }
  grid_ = steerings(first_deg_, 1, bearings_);
  choose_beams();
}

AntennaArray::Steering AntennaArray::steering(double bearing_deg, double elevation_deg) const {
  const double east = 2 * pi * std::sin(bearing_deg * degree) * std::cos(elevation_deg * degree);
  const double north = 2 * pi * std::cos(bearing_deg * degree) * std::cos(elevation_deg * degree);
  Steering phases;
  for (const ArrayAntenna& antenna : settings_.antennas)
    phases.push_back(std::polar(1.0, -(antenna.east * east + antenna.north * north + antenna.phase)));
  return phases;
}

std::vector<AntennaArray::Steering> AntennaArray::steerings(double first_deg, double step_deg, int count) const {
  std::vector<Steering> grid;
  for (int bearing = 0; bearing < count; ++bearing) {
    for (int elevation = 0; elevation < elevations_; ++elevation)
      grid.push_back(steering(first_deg + bearing * step_deg, elevation * elevation_step_deg));
  }
  return grid;
}

/// Goes round the horizon, and puts each beam as far ahead as still covers the first bearing that none does.
void AntennaArray::choose_beams() {
  const auto at = [&](int bearing) -> const Steering& { return grid_[std::size_t{1} * bearing * elevations_]; };
  for (int open = 0; open < bearings_; ++open) {
    if (std::ranges::any_of(beams_, [&](const Steering& beam) { return beam_gain(beam, at(open)) >= min_beam_gain; }))
      continue;
    int ahead = open;
    while (ahead + 1 < bearings_ && beam_gain(at(ahead + 1), at(open)) >= min_beam_gain) ++ahead;
    beams_.push_back(at(ahead));
  }
}

Bearing AntennaArray::posterior(const std::vector<Steering>& grid, double first_deg, double step_deg,
                                std::span<const Complex> snapshot, double noise) const {
  std::vector<double> log_likelihoods;
  for (const Steering& direction : grid) {
    DoubleComplex sum{};
    for (std::size_t i = 0; i < snapshot.size(); ++i)
      sum = multiply_add({direction[i].real(), direction[i].imag()}, widen(snapshot[i]), sum);
    const auto elevation = static_cast<double>(log_likelihoods.size() % elevations_);
    log_likelihoods.push_back(norm(sum) / noise - elevation * elevation_step_deg / elevation_scale_deg);
  }
  const double highest = std::ranges::max(log_likelihoods);
  std::vector<double> weights(grid.size() / elevations_);
  for (std::size_t i = 0; i < grid.size(); ++i) weights[i / elevations_] += std::exp(log_likelihoods[i] - highest);
  const double best_deg =
      first_deg + step_deg * static_cast<double>(std::ranges::max_element(weights) - weights.begin());
  double variance = 0;
  for (double deg = first_deg; const double weight : weights) {
    variance += weight * std::pow(std::remainder(deg - best_deg, 360), 2);
    deg += step_deg;
  }
  return {best_deg, std::sqrt(variance / std::reduce(weights.begin(), weights.end()) + step_deg * step_deg / 12)};
}

Bearing AntennaArray::bearing(std::span<const Complex> snapshot, double noise, double delay) const {
  constexpr int fine_steps = 100;
  constexpr double fine_below_deg = 2;
  Bearing found = posterior(grid_, first_deg_, 1, snapshot, noise);
  if (found.sigma_deg < fine_below_deg) {
    const double reach_deg = 4 * found.sigma_deg;
    const double step_deg = 2 * reach_deg / fine_steps;
    const double first_deg = found.deg - reach_deg;
    const Bearing fine =
        posterior(steerings(first_deg, step_deg, fine_steps + 1), first_deg, step_deg, snapshot, noise);
    // The coarse grid has seen any other lobe, and the fine one resolves a narrow peak.
    found = {fine.deg, std::max(fine.sigma_deg, std::sqrt(std::max(0.0, found.sigma_deg * found.sigma_deg - 0.6)))};
  }
  if (broadside_) {
    found.sigma_deg =
        std::hypot(found.sigma_deg, elevation_error_deg(found, *broadside_, delay * settings_.metres_per_delay));
  }
  return {found.deg - 360 * std::floor(found.deg / 360), found.sigma_deg};
}

}  // namespace wakeline::radar
