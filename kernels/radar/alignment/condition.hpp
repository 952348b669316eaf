#pragma once

#include <span>

#include "kernels/radar/input/unpack.hpp"

namespace wakeline::radar {

/// Gives samples in the host's memory a mean of 0 and a power of 1, unless they are constant.
void standardise(std::span<Complex> samples);

/// Takes the tone of so many cycles a sample out of samples in the host's memory. Their mean must be 0, and stays so.
void remove_tone(double cycles, std::span<Complex> samples);

/// Fades the ends of a probe. Whitening would make sharp ends match, where the signal is a pure tone.
void fade_ends(std::span<Complex> samples);

/// Multiplies samples in the host's memory by a tone.
void mix(const Oscillator& tone, std::span<Complex> samples);

}  // namespace wakeline::radar
