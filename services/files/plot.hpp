#pragma once

#include <span>
#include <string>

#include "services/files/canvas.hpp"

namespace wakeline {

struct Axis {
  std::string label;
  double first;
  double last;

  double share(double value) const { return (value - first) / (last - first); }
};

/// A picture with a title and two axes.
class Plot {
 public:
  /// The usual width of the axes over their height.
  static constexpr double aspect = 1000.0 / 640;

  Plot(const std::string& title, Axis x, Axis y, int width = 1000, int height = 640);

  /// Fills the axes with rows of values, the first row at the bottom, and adds a colour bar.
  void heat_map(std::span<const float> values, int columns, const Axis& scale);

  /// Values at even steps over the whole of the x axis. Each `index` has its own colour.
  void curve(std::span<const double> values, int index, const std::string& name);

  /// What lies outside the axes is cut off.
  static constexpr int grey = -1;
  void line(double x0, double y0, double x1, double y1, int index);
  void dot(double x, double y, int radius, int index);

  /// A ring, unless an earlier one is around that place already.
  void mark(double x, double y);

  void save(const std::filesystem::path& path) const { canvas_.save_png(path); }

 private:
  double column_at(double share) const;
  double row_at(double share) const;
  void label_heights(const Axis& axis, int x, Canvas::Anchor anchor);

  int width_;
  int height_;
  Axis x_;
  Axis y_;
  Canvas canvas_;
  std::vector<std::array<double, 2>> marks_;
};

}  // namespace wakeline
