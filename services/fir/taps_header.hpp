#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace wakeline::fir {

/// What the header of a taps file calls its two columns.
enum class TapColumns : std::uint8_t { unnamed, real_imaginary, imaginary_real, polar, numbered, other };

/// Reads the last of the lines above the taps that names columns. It may be a comment, as NumPy writes a header.
TapColumns tap_columns(std::span<const std::string> titles);

}  // namespace wakeline::fir
