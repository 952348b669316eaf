#pragma once

#include <span>
#include <vector>

namespace wakeline::image {

/// Returns for each pulse the number of passes that see the scene from its azimuth. A pass ends where the azimuth turns
/// back. The result is empty if there is only one pass.
std::vector<int> count_passes(std::span<const double> azimuths_rad);

}  // namespace wakeline::image
