#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace wakeline {

/// Returns the bytes of a PNG file. The pixels are 0x00RRGGBB, row by row from the top. It compresses on all threads,
/// where libpng takes a fifth of a second on one for a picture of speckle. The bytes do not depend on their number.
std::string encode_png(std::span<const std::uint32_t> pixels, int width);

}  // namespace wakeline
