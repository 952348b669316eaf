#include "services/files/canvas.hpp"

#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/text/error.hpp"
#include "services/files/output_file.hpp"

namespace wakeline {

Canvas::Canvas(int width, int height, Colour background)
    : width_(width), height_(height), pixels_(std::size_t{1} * width * height, background) {}

void Canvas::fill(int left, int top, int width, int height, Colour colour) {
  for (int y = std::max(0, top); y < std::min(height_, top + height); ++y) {
    for (int x = std::max(0, left); x < std::min(width_, left + width); ++x) pixels_[y * width_ + x] = colour;
  }
}

void Canvas::line(double x0, double y0, double x1, double y1, Colour colour) {
  const int steps = 1 + static_cast<int>(std::hypot(x1 - x0, y1 - y0));
  for (int i = 0; i <= steps; ++i) {
    const double along = static_cast<double>(i) / steps;
    fill(static_cast<int>(std::lerp(x0, x1, along)), static_cast<int>(std::lerp(y0, y1, along)), 1, 1, colour);
  }
}

void Canvas::ring(double x, double y, double radius, Colour colour) {
  const int steps = static_cast<int>(8 * radius);
  for (int i = 0; i < steps; ++i) {
    const double angle = 2 * std::numbers::pi * i / steps;
    fill(static_cast<int>(x + radius * std::cos(angle)), static_cast<int>(y + radius * std::sin(angle)), 1, 1, colour);
  }
}

void Canvas::text(int x, int y, Anchor anchor, std::string words, Colour colour) {
  struct Corner {
    float x, y, z;
    std::uint32_t colour;
  };
  constexpr int scale = 2;
  std::ranges::replace_if(words, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<std::array<Corner, 4>> strokes(16 * words.size());
  strokes.resize(stb_easy_font_print(0, 0, words.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof strokes[0])));
  const int left = x - scale * stb_easy_font_width(words.data()) * static_cast<int>(anchor) / 2;
  const auto scaled = [](float length) { return static_cast<int>(scale * length); };
  for (const auto& stroke : strokes) {
    fill(left + scaled(stroke[0].x), y + scaled(stroke[0].y - 4), scaled(stroke[2].x - stroke[0].x),
         scaled(stroke[2].y - stroke[0].y), colour);
  }
}

void Canvas::save_png(const std::filesystem::path& path) const {
  std::string bytes;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &bytes, width_, height_, 3, pixels_.data(), 0) == 0) throw std::bad_alloc();
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace wakeline
