#pragma once

#include <functional>
#include <vector>

#include "kernels/imaging/geometry.hpp"

namespace wakeline::image {

/// Weights each pulse by the distance that the antennas move over the ground for it, with a mean of 1. Pulses from one
/// place share its weight. The result is empty if the antennas never stand or slow down for long, and all pulses count
/// the same.
std::vector<double> weights_by_distance(std::int64_t count,
                                        const std::function<imaging::Antennas(std::int64_t)>& antennas_of);

}  // namespace wakeline::image
