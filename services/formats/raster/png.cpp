#include "services/formats/raster/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>
#include <vector>

#include "common/compute/threads.hpp"

namespace wakeline {
namespace {

/// A strip of this many rows is several times as long as deflate's window, so little is lost at its start.
constexpr std::size_t png_strip_rows = 32;

std::string png_number(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

std::string png_chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return png_number(data.size()) + body +
         png_number(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Some rows as deflate blocks that end on a byte, so that strips can be joined.
struct PngStrip {
  PngStrip() = default;

  PngStrip(std::span<const std::uint32_t> pixels, std::size_t width, bool is_last) {
    std::vector<Bytef> rows;
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      // Each row starts with its filter, which is none: a map of colours repeats whole pixels.
      if (i % width == 0) rows.push_back(0);
      for (const int shift : {16, 8, 0}) rows.push_back(static_cast<Bytef>(pixels[i] >> shift));
    }
    raw_bytes = rows.size();
    checksum = adler32_z(1, rows.data(), rows.size());
    z_stream stream{};
    // Higher levels take several times as long on speckle, and save a few per cent.
    constexpr int level = 3;
    constexpr int memory_level = 8;
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
    // The bound leaves out the empty block with which a flush ends.
    constexpr std::size_t flush_bytes = 16;
    packed.resize(deflateBound(&stream, rows.size()) + flush_bytes);
    stream.next_in = rows.data();
    stream.avail_in = rows.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
  }

  std::string packed;
  std::size_t raw_bytes = 0;
  uLong checksum = 0;
};

}  // namespace

std::string encode_png(std::span<const std::uint32_t> pixels, int width) {
  using namespace std::string_literals;
  const std::size_t strip_pixels = png_strip_rows * width;
  std::vector<PngStrip> strips((pixels.size() + strip_pixels - 1) / strip_pixels);
  in_parallel(strips.size(), [&](std::size_t i) {
    const std::span rest = pixels.subspan(i * strip_pixels);
    strips[i] = PngStrip(rest.first(std::min(rest.size(), strip_pixels)), width, i + 1 == strips.size());
  });
  // This is zlib's header for deflate with a window of 32 KiB.
  std::string data = "\x78\x01";
  uLong checksum = 1;
  for (const PngStrip& strip : strips) {
    data += strip.packed;
    checksum = adler32_combine(checksum, strip.checksum, static_cast<z_off_t>(strip.raw_bytes));
  }
  const std::string rgb_of_8_bits = "\x08\x02\0\0\0"s;
  return "\x89PNG\r\n\x1A\n" +
         png_chunk("IHDR", png_number(width) + png_number(pixels.size() / width) + rgb_of_8_bits) +
         png_chunk("IDAT", data + png_number(checksum)) + png_chunk("IEND", "");
}

}  // namespace wakeline
