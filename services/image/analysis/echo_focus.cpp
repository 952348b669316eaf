#include "services/image/analysis/echo_focus.hpp"

#include "kernels/imaging/autofocus/contributions.hpp"

namespace wakeline::image {

double focus_of_echo(const imaging::PulsesView& view, double path_m, double height_m) {
  using geometry::Vec3;
  // This bounds the time for antennas that are millions of wavelengths from their scene.
  constexpr double max_directions = 1 << 15;
  // An echo from nearer than the plane is taken to come from this far down, as a fraction of its range.
  constexpr double max_depression = 0.9;
  const imaging::Pulse& middle = view.pulses[view.pulses.size() / 2];
  const Vec3 centre = (middle.antennas.tx + middle.antennas.rx) * 0.5;
  double reach_m = 0;
  for (const imaging::Pulse& pulse : view.pulses)
    reach_m = std::max(reach_m, length(pulse.antennas.tx - middle.antennas.tx));
  const double turns_per_m = std::abs(imaging::RangeAxis(view.signal, 1).compressed(middle).turns_per_m);
  // From one direction to the next, the phase at the ends of the aperture changes by a quarter of a turn.
  const int directions = static_cast<int>(std::clamp(16 * geometry::pi * reach_m * turns_per_m, 1.0, max_directions));
  const double range_m = path_m / 2;
  const double rise_m = std::clamp(height_m - centre.z, -max_depression * range_m, max_depression * range_m);
  const double level_m = std::sqrt(range_m * range_m - rise_m * rise_m);
  std::vector<imaging::Probe> points;
  for (int i = 0; i < directions; ++i) {
    const double azimuth_rad = 2 * geometry::pi * i / directions;
    points.push_back({centre + Vec3{level_m * std::cos(azimuth_rad), level_m * std::sin(azimuth_rad), rise_m}});
  }
  imaging::Rows rows;
  imaging::ContributionReader(Backend::cpu, {}, points).read(view, rows);
  double coherent = 0;
  double whole = 0;
  for (const std::vector<Complex>& row : rows) {
    DoubleComplex sum{};
    double power = 0;
    for (const Complex& value : row) sum = sum + widen(value), power += norm(value);
    coherent = std::max(coherent, norm(sum));
    whole = std::max(whole, power * static_cast<double>(row.size()));
  }
  return whole > 0 ? coherent / whole : 0;
}

}  // namespace wakeline::image
