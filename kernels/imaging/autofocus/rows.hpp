#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <vector>

#include "common/compute/complex.hpp"

namespace wakeline::imaging {

/// Each point's row has what each pulse gives to it, and 0 where the pulse does not illuminate it.
using Rows = std::vector<std::vector<Complex>>;

/// Returns a point's contributions from the first pulse that illuminates it to the last.
inline std::span<const Complex> lit_part(const std::vector<Complex>& row) {
  const auto is_lit = [](const Complex& value) { return norm(value) > 0; };
  const auto first = std::ranges::find_if(row, is_lit);
  return {first, std::max(first, std::ranges::find_if(std::views::reverse(row), is_lit).base())};
}

/// Takes out the mean and the slope.
inline std::vector<double> detrended(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double slope = 0;
  for (double x = (1 - count) / 2; const double value : values) {
    mean += value / count;
    slope += value * x++ * 12 / (count * (count * count - 1));
  }
  std::vector<double> rest;
  for (double x = (1 - count) / 2; const double value : values) rest.push_back(value - mean - slope * x++);
  return rest;
}

inline DoubleComplex unit_phasor(double radians) { return {std::cos(radians), std::sin(radians)}; }

/// Returns the factors that take these phase errors out.
inline std::vector<Complex> corrections_of(std::span<const double> error_rad) {
  std::vector<Complex> corrections(error_rad.size());
  std::ranges::transform(error_rad, corrections.begin(), [](double radians) { return narrow(unit_phasor(-radians)); });
  return corrections;
}

}  // namespace wakeline::imaging
