#pragma once

#include "kernels/imaging/compression.hpp"

namespace wakeline::image {

/// Returns the lowest and the highest frequency that compressed echoes fill, in cycles a sample. It returns nothing if
/// they fill the whole band, or do not stand out from the noise. `samples` has some rows of a signal in time.
std::optional<std::array<double, 2>> find_occupied_band(const imaging::Signal& signal, std::span<const float> samples);

}  // namespace wakeline::image
