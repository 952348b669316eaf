#pragma once

#include <span>

#include "kernels/radar/detection/contact.hpp"

namespace wakeline::radar {

/// Masks each contact that may be a side band of the phase between two tuners, and returns their number.
///
/// In a pause of FM the broadcast is nearly a tone, so an echo is no different from a modulation of the direct signal.
/// What is left of a wandering phase then makes peaks, in pairs at opposite Doppler shifts and most of all near zero.
/// Following that phase also takes half of each echo, and leaves the other half as such a pair.
/// `ambiguity` is that of Autocorrelation.
int mask_side_bands(std::span<Contact> contacts, double ambiguity);

}  // namespace wakeline::radar
