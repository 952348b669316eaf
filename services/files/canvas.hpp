#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wakeline {

using Colour = std::array<std::uint8_t, 3>;

/// Pixels, counted from the top left. What falls outside is not drawn.
class Canvas {
 public:
  enum class Anchor : std::uint8_t { left, middle, right };

  static constexpr Colour paper{16, 19, 28};
  static constexpr Colour ink{214, 220, 230};

  Canvas(int width, int height, Colour background);

  void fill(int left, int top, int width, int height, Colour colour);
  void line(double x0, double y0, double x1, double y1, Colour colour);
  void ring(double x, double y, double radius, Colour colour);

  /// ASCII, centred on `y`.
  void text(int x, int y, Anchor anchor, std::string words, Colour colour);

  void save_png(const std::filesystem::path& path) const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace wakeline
