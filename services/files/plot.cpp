#include "services/files/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wakeline {
namespace {

using Anchor = Canvas::Anchor;

constexpr int left = 100;
constexpr int top = 90;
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
std::vector<double> ticks(const Axis& axis, int most = 10) {
  const double rough = (axis.last - axis.first) / (std::clamp(most, 3, 10) - 1);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= 2 * decade ? 2 : (rough <= 5 * decade ? 5 : 10));
  std::vector<double> values;
  for (int i = 0; i < 10; ++i) {
    if (const double value = (std::ceil(axis.first / step) + i) * step; value <= axis.last) values.push_back(value);
  }
  return values;
}

}  // namespace

double Plot::column_at(double share) const { return left + std::clamp(share, 0.0, 1.0) * (width_ - 1); }
double Plot::row_at(double share) const { return top + (1 - std::clamp(share, 0.0, 1.0)) * (height_ - 1); }

Plot::Plot(const std::string& title, Axis x, Axis y, int width, int height)
    : width_(width),
      height_(height),
      x_(std::move(x)),
      y_(std::move(y)),
      canvas_(left + width_ + 130, top + height_ + 80, paper) {
  canvas_.text(left + width_ / 2, 28, Anchor::middle, title, ink);
  canvas_.text(left + width_ / 2, top + height_ + 56, Anchor::middle, x_.label, ink);
  canvas_.text(20, top - 24, Anchor::left, y_.label, ink);
  for (const double value : ticks(x_, width_ / 100)) {
    const int column = static_cast<int>(column_at(x_.share(value)));
    canvas_.fill(column, top, 1, height_ + 8, faint);
    canvas_.text(column, top + height_ + 22, Anchor::middle, fmt::format("{:.9g}", value), ink);
  }
  for (const double value : ticks(y_, height_ / 40))
    canvas_.fill(left - 8, static_cast<int>(row_at(y_.share(value))), width_ + 8, 1, faint);
  label_heights(y_, left - 14, Anchor::right);
}

void Plot::label_heights(const Axis& axis, int x, Anchor anchor) {
  for (const double value : ticks(axis, height_ / 40))
    canvas_.text(x, static_cast<int>(row_at(axis.share(value))), anchor, fmt::format("{:.9g}", value), ink);
}

void Plot::heat_map(std::span<const float> values, int columns, const Axis& scale) {
  const int rows = static_cast<int>(values.size()) / columns;
  const int bar = left + width_ + 24;
  for (int y = 0; y < height_; ++y) {
    const int row = (2 * (height_ - y) - 1) * rows / (2 * height_);
    for (int x = 0; x < width_; ++x)
      canvas_.fill(left + x, top + y, 1, 1,
                   heat(scale.share(values[row * columns + (2 * x + 1) * columns / (2 * width_)])));
    canvas_.fill(bar, top + y, 22, 1, heat(1 - static_cast<double>(y) / height_));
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
  canvas_.text(left + width_ + 10, top + 12 + 26 * index, Anchor::left, name, pen);
}

void Plot::line(double x0, double y0, double x1, double y1, int index) {
  double first = 0;
  double last = 1;
  for (const auto& [from, to] : {std::pair{x_.share(x0), x_.share(x1)}, {y_.share(y0), y_.share(y1)}}) {
    if (!(std::max(from, to) >= 0 && std::min(from, to) <= 1)) return;
    if (from == to) continue;
    first = std::max(first, ((from < to ? 0 : 1) - from) / (to - from));
    last = std::min(last, ((from < to ? 1 : 0) - from) / (to - from));
  }
  const auto column = [&](double share) { return column_at(x_.share(std::lerp(x0, x1, share))); };
  const auto row = [&](double share) { return row_at(y_.share(std::lerp(y0, y1, share))); };
  if (first <= last)
    canvas_.line(column(first), row(first), column(last), row(last),
                 index == grey ? Colour{130, 138, 156} : pens[index % pens.size()]);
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
