#include "kernels/imaging/autofocus/lattice.hpp"

#include <array>
#include <numbers>
#include <numeric>

namespace wakeline::imaging {
namespace {

struct LatticeCuts {
  /// A lattice's points have at least this fraction of the brightest one's power.
  double min_power = 0.25;
  /// Amplitudes are compared within runs of so many pulses, which leaves out the antenna's pattern.
  std::size_t run_pulses = 32;
  /// Their relative swings have at least this covariance, and this correlation. Scattered points have about 0.
  double min_covariance = 0.03;
  double min_correlation = 0.4;
  /// A point's response is sampled so many times on either side, at steps of this many cells of resolution.
  int response_steps = 7;
  double step_cells = 0.25;
  /// Its energy there over its peak power is 0.95 cells if it is in focus.
  double max_width_cells = 1.1;
};
constexpr LatticeCuts lattice_cuts;

using RowList = std::vector<const std::vector<Complex>*>;

/// Returns the power at so many cells across the range from a row's point.
double response(std::span<const Complex> lit, double cells) {
  const DoubleComplex step = unit_phasor(2 * std::numbers::pi * cells / static_cast<double>(lit.size()));
  DoubleComplex sum{};
  for (const Complex& value : lit) sum = multiply_add(sum, step, widen(value));
  return norm(sum);
}

double width_cells(const std::vector<Complex>* row) {
  double peak = 0;
  double energy = 0;
  for (int i = -lattice_cuts.response_steps; i <= lattice_cuts.response_steps; ++i) {
    const double power = response(lit_part(*row), i * lattice_cuts.step_cells);
    peak = std::max(peak, power);
    energy += power * lattice_cuts.step_cells;
  }
  return energy / peak;
}

bool fade_in_step(const RowList& rows) {
  struct Swings {
    double sum = 0;
    double squares = 0;
    double count = 0;
  };
  std::vector<Swings> by_pulse(rows[0]->size());
  std::vector<double> amplitudes(lattice_cuts.run_pulses);
  for (const std::vector<Complex>* row : rows) {
    for (std::size_t first = 0; first + amplitudes.size() <= row->size(); first += amplitudes.size()) {
      for (std::size_t i = 0; i < amplitudes.size(); ++i) amplitudes[i] = std::sqrt(norm(widen((*row)[first + i])));
      if (std::ranges::min(amplitudes) == 0) continue;
      const double mean = std::reduce(amplitudes.begin(), amplitudes.end()) / static_cast<double>(amplitudes.size());
      for (std::size_t pulse = first; const double swing : detrended(amplitudes)) {
        Swings& own = by_pulse[pulse++];
        own = {own.sum + swing / mean, own.squares + std::pow(swing / mean, 2), own.count + 1};
      }
    }
  }
  // These sum over all pairs of rows.
  double products = 0;
  double squares = 0;
  double pairs = 0;
  for (const Swings& own : by_pulse) {
    products += own.sum * own.sum - own.squares;
    squares += own.squares * (own.count - 1);
    pairs += own.count * (own.count - 1);
  }
  return pairs > 0 && products > std::max(lattice_cuts.min_covariance * pairs, lattice_cuts.min_correlation * squares);
}

}  // namespace

bool is_focused_lattice(const Rows& rows) {
  std::vector<double> powers(rows.size());
  std::ranges::transform(rows, powers.begin(), [](const std::vector<Complex>& row) { return response(row, 0); });
  const double min_power = powers.empty() ? 0 : lattice_cuts.min_power * std::ranges::max(powers);
  RowList bright;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (powers[i] > min_power) bright.push_back(&rows[i]);
  }
  const auto is_sharp = [](double cells) { return cells < lattice_cuts.max_width_cells; };
  return !bright.empty() && fade_in_step(bright) &&
         2 * std::ranges::count_if(bright, is_sharp, width_cells) > std::ssize(bright);
}

}  // namespace wakeline::imaging
