#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "common/compute/complex.hpp"

namespace wakeline::imaging {

/// Returns a point's contributions from the first pulse that illuminates it to the last.
inline std::span<const Complex> lit_part(const std::vector<Complex>& row) {
  const auto is_lit = [](const Complex& value) { return norm(value) > 0; };
  const auto first = std::ranges::find_if(row, is_lit);
  return {first, std::max(first, std::ranges::find_if(std::views::reverse(row), is_lit).base())};
}

}  // namespace wakeline::imaging
