#pragma once

#include <span>

#include "kernels/radar/alignment/profile.hpp"

namespace wakeline::radar {

/// Returns the deviation, in samples, that echoes in the reference give the delays of all targets.
///
/// A near echo has a group delay, which moves each peak of a map and leaves the first path of a profile where it is.
/// The profile cannot tell which channel has the echo. But the echo also bends the reference's gain over frequency, and
/// that shows in the envelope of FM, or in the flat spectrum of a digital broadcast. The bend gives the size of the
/// group delay, and not its sign, because a receiver's filter bends the gain too.
double reference_echo_sigma(std::span<const Complex> reference, const DelayProfile& profile);

}  // namespace wakeline::radar
