#include "services/files/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wakeline {
namespace {

using Anchor = Canvas::Anchor;

constexpr int left = 100;
constexpr int top = 90;
constexpr int height = 640;
constexpr int width = static_cast<int>(height * Plot::aspect);
constexpr Colour paper = Canvas::paper;
constexpr Colour ink = Canvas::ink;
constexpr Colour faint{48, 54, 70};
constexpr std::array<Colour, 4> pens{{{96, 200, 255}, {255, 176, 72}, {130, 226, 140}, {240, 120, 200}}};

/// From dark to light, so that it also reads in grey.
Colour heat(double share) {
  constexpr std::array<Colour, 6> stops{
      {{8, 10, 30}, {30, 48, 112}, {24, 122, 150}, {70, 192, 128}, {232, 222, 70}, {255, 255, 240}}};
  const double place = (share > 0 ? std::min(share, 0.9999) : 0) * (stops.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  Colour colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    colour[i] = static_cast<std::uint8_t>(std::lerp(stops[below][i], stops[below + 1][i], place - std::floor(place)));
  }
  return colour;
}

/// Up to ten multiples of 1, 2 or 5 times a power of ten.
std::vector<double> ticks(const Axis& axis) {
  const double rough = (axis.last - axis.first) / 9;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= 2 * decade ? 2 : (rough <= 5 * decade ? 5 : 10));
  std::vector<double> values;
  for (int i = 0; i < 10; ++i) {
    if (const double value = (std::ceil(axis.first / step) + i) * step; value <= axis.last) values.push_back(value);
  }
  return values;
}

double column_at(double share) { return left + std::clamp(share, 0.0, 1.0) * (width - 1); }
double row_at(double share) { return top + (1 - std::clamp(share, 0.0, 1.0)) * (height - 1); }

}  // namespace

Plot::Plot(const std::string& title, Axis x, Axis y)
    : x_(std::move(x)), y_(std::move(y)), canvas_(left + width + 130, top + height + 80, paper) {
  canvas_.text(left + width / 2, 28, Anchor::middle, title, ink);
  canvas_.text(left + width / 2, top + height + 56, Anchor::middle, x_.label, ink);
  canvas_.text(20, top - 24, Anchor::left, y_.label, ink);
  for (const double value : ticks(x_)) {
    const int column = static_cast<int>(column_at(x_.share(value)));
    canvas_.fill(column, top, 1, height + 8, faint);
    canvas_.text(column, top + height + 22, Anchor::middle, fmt::format("{:.7g}", value), ink);
  }
  for (const double value : ticks(y_))
    canvas_.fill(left - 8, static_cast<int>(row_at(y_.share(value))), width + 8, 1, faint);
  label_heights(y_, left - 14, Anchor::right);
}

void Plot::label_heights(const Axis& axis, int x, Anchor anchor) {
  for (const double value : ticks(axis))
    canvas_.text(x, static_cast<int>(row_at(axis.share(value))), anchor, fmt::format("{:.7g}", value), ink);
}

void Plot::heat_map(std::span<const float> values, int columns, const Axis& scale) {
  const int rows = static_cast<int>(values.size()) / columns;
  constexpr int bar = left + width + 24;
  for (int y = 0; y < height; ++y) {
    const int row = (2 * (height - y) - 1) * rows / (2 * height);
    for (int x = 0; x < width; ++x)
      canvas_.fill(left + x, top + y, 1, 1,
                   heat(scale.share(values[row * columns + (2 * x + 1) * columns / (2 * width)])));
    canvas_.fill(bar, top + y, 22, 1, heat(1 - static_cast<double>(y) / height));
  }
  label_heights(scale, bar + 32, Anchor::left);
  canvas_.text(bar + 90, top - 24, Anchor::right, scale.label, ink);
}

void Plot::curve(std::span<const double> values, int index, const std::string& name) {
  const Colour pen = pens[index % pens.size()];
  const double step = 1 / static_cast<double>(values.size() - 1);
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double share = static_cast<double>(i) * step;
    canvas_.line(column_at(share - step), row_at(y_.share(values[i - 1])), column_at(share),
                 row_at(y_.share(values[i])), pen);
  }
  canvas_.text(left + width + 10, top + 12 + 26 * index, Anchor::left, name, pen);
}

void Plot::line(double x0, double y0, double x1, double y1, int index) {
  canvas_.line(column_at(x_.share(x0)), row_at(y_.share(y0)), column_at(x_.share(x1)), row_at(y_.share(y1)),
               pens[index % pens.size()]);
}

void Plot::dot(double x, double y, int radius, int index) {
  canvas_.fill(static_cast<int>(column_at(x_.share(x))) - radius, static_cast<int>(row_at(y_.share(y))) - radius,
               2 * radius + 1, 2 * radius + 1, pens[index % pens.size()]);
}

void Plot::mark(double x, double y) {
  if (!std::isfinite(x + y)) return;
  constexpr double radius = 11;
  const std::array place{column_at(x_.share(x)) + 0.5, row_at(y_.share(y)) + 0.5};
  const auto is_near = [&](const auto& other) {
    return std::hypot(other[0] - place[0], other[1] - place[1]) < 1.5 * radius;
  };
  if (std::ranges::any_of(marks_, is_near)) return;
  marks_.push_back(place);
  canvas_.ring(place[0], place[1], radius, {255, 110, 90});
}

}  // namespace wakeline
