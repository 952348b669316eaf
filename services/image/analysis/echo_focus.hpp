#pragma once

#include "kernels/imaging/formation/imager.hpp"

namespace wakeline::image {

/// Returns how well an echo focuses as a fixed point on the plane at `height_m`, in the best of all directions. The
/// echo has `path_m` in the middle pulse. The result is the coherent fraction of its power, from 0 to 1.
double focus_of_echo(const imaging::PulsesView& view, double path_m, double height_m);

}  // namespace wakeline::image
