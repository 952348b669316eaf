#pragma once

#include "services/image/input/pulse_reader.hpp"

namespace wakeline::image {

/// Sets the phase sign of a reader of complex dechirped sweeps, and returns a note for the summary. Throws InputError
/// if the echoes do not show it.
///
/// Mixers differ in which signal they conjugate. The wrong sign mirrors the delays, so a point's range bends the wrong
/// way along the track, and the leakage between the antennas comes before its transmission.
std::string choose_mixer_sign(PulseReader& reader, double height_m);

}  // namespace wakeline::image
