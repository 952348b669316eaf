#include "services/pictures/canvas.hpp"

#include <cairo.h>

#include <cmath>
#include <fstream>
#include <numbers>
#include <vector>

#include "common/base/error.hpp"
#include "services/formats/raster/png.hpp"

namespace wakeline {
namespace {

/// The package fonts-dejavu-core has it.
constexpr const char* font_family = "DejaVu Sans";
constexpr double digit_height_em = 0.73;

/// Cairo's coordinates have 24 bits before the point, and its products of them overflow sooner.
constexpr double max_coordinate_px = 30'000;

/// A polyline's points are skipped while they are this near to the last one drawn, as each costs a microsecond.
constexpr double min_segment_px = 1.5;

using SurfaceHandle = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

bool is_drawable(PixelPoint point) { return std::abs(point.x) + std::abs(point.y) < max_coordinate_px; }

}  // namespace

struct Canvas::Cairo {
  SurfaceHandle surface;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> context{cairo_create(surface.get()), &cairo_destroy};

  cairo_t* with(Colour colour) const {
    cairo_set_source_rgb(context.get(), colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
    return context.get();
  }

  cairo_t* circle(PixelPoint centre, double radius_px, Colour colour) const {
    if (is_drawable(centre) && radius_px < max_coordinate_px)
      cairo_arc(context.get(), centre.x, centre.y, radius_px, 0, 2 * std::numbers::pi);
    return with(colour);
  }
};

Canvas::Canvas(int width, int height)
    : cairo_(new Cairo{{cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height), &cairo_surface_destroy}}) {
  cairo_t* const context = cairo_->with(paper);
  cairo_paint(context);
  cairo_set_line_join(context, CAIRO_LINE_JOIN_BEVEL);
  cairo_select_font_face(context, font_family, CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  // A desktop's settings could otherwise give the letters coloured fringes.
  cairo_font_options_t* const options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
  cairo_set_font_options(context, options);
  cairo_font_options_destroy(options);
}

Canvas::~Canvas() = default;

void Canvas::fill(int left, int top, int width, int height, Colour colour) {
  cairo_t* const context = cairo_->with(colour);
  cairo_rectangle(context, left, top, width, height);
  cairo_fill(context);
}

void Canvas::paste(int left, int top, int width, std::span<const Colour> pixels) {
  std::vector<std::uint32_t> packed;
  packed.reserve(pixels.size());
  for (const auto& [red, green, blue] : pixels) packed.push_back(red << 16 | green << 8 | blue);
  const SurfaceHandle source(
      cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(packed.data()), CAIRO_FORMAT_RGB24, width,
                                          static_cast<int>(pixels.size()) / width, 4 * width),
      &cairo_surface_destroy);
  cairo_set_source_surface(cairo_->context.get(), source.get(), left, top);
  cairo_paint(cairo_->context.get());
  cairo_surface_finish(source.get());
}

void Canvas::polyline(std::span<const PixelPoint> points, Colour colour, double width_px) {
  cairo_t* const context = cairo_->with(colour);
  const PixelPoint* last = nullptr;
  for (const PixelPoint& point : points) {
    if (!is_drawable(point)) {
      last = nullptr;
    } else if (last == nullptr || &point == &points.back() ||
               std::abs(point.x - last->x) + std::abs(point.y - last->y) >= min_segment_px) {
      (last == nullptr ? cairo_move_to : cairo_line_to)(context, point.x, point.y);
      last = &point;
    }
  }
  cairo_set_line_width(context, width_px);
  cairo_stroke(context);
}

void Canvas::ring(PixelPoint centre, double radius_px, Colour colour, double width_px) {
  cairo_set_line_width(cairo_->context.get(), width_px);
  cairo_stroke(cairo_->circle(centre, radius_px, colour));
}

void Canvas::disc(PixelPoint centre, double radius_px, Colour colour) {
  cairo_fill(cairo_->circle(centre, radius_px, colour));
}

void Canvas::text(PixelPoint position, const std::string& label, Colour colour, const TextStyle& style) {
  if (!is_drawable(position)) return;
  cairo_t* const context = cairo_->with(colour);
  cairo_set_font_size(context, style.size_px);
  cairo_text_extents_t extents{};
  cairo_text_extents(context, label.c_str(), &extents);
  cairo_translate(context, position.x, position.y);
  if (style.upwards) cairo_rotate(context, -std::numbers::pi / 2);
  cairo_move_to(context, -extents.x_advance * static_cast<int>(style.anchor) / 2, digit_height_em * style.size_px / 2);
  cairo_show_text(context, label.c_str());
  cairo_new_path(context);
  cairo_identity_matrix(context);
}

void Canvas::save(const std::filesystem::path& path) const {
  if (const cairo_status_t status = cairo_status(cairo_->context.get()); status != CAIRO_STATUS_SUCCESS)
    throw Failure("{}: cannot be drawn: {}", path.string(), cairo_status_to_string(status));
  cairo_surface_t* const surface = cairo_->surface.get();
  cairo_surface_flush(surface);
  const int width = cairo_image_surface_get_width(surface);
  const std::string bytes = encode_png({reinterpret_cast<const std::uint32_t*>(cairo_image_surface_get_data(surface)),
                                        std::size_t{1} * width * cairo_image_surface_get_height(surface)},
                                       width);
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw Failure("{}: cannot be written: {}", path.string(), system_cause());
}

}  // namespace wakeline
