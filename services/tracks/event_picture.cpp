#include "services/tracks/event_picture.hpp"

#include <algorithm>

#include "common/text/words.hpp"
#include "services/files/canvas.hpp"
#include "services/tracks/hits.hpp"

namespace wakeline {
namespace {

using Anchor = Canvas::Anchor;

constexpr int side = 1000;
constexpr int top = 50;
constexpr int legend_width = 400;
constexpr Colour axial{40, 46, 62};
constexpr Colour skewed{58, 44, 66};
constexpr Colour unowned{140, 146, 160};
constexpr std::array<Colour, 8> pens{{{96, 200, 255},
                                      {255, 176, 72},
                                      {130, 226, 140},
                                      {240, 120, 200},
                                      {250, 236, 100},
                                      {255, 110, 100},
                                      {170, 150, 255},
                                      {90, 235, 215}}};

struct View {
  Canvas& canvas;
  float scale;

  Vec2 pixel(Vec2 place) const {
    const auto within = [](float value) { return std::fmin(std::fmax(value, -2.F * side), 2.F * side); };
    return {side / 2.F + within(place.x * scale), top + side / 2.F - within(place.y * scale)};
  }
  void ring(Vec2 place, float radius_cm, Colour colour) const {
    canvas.ring(pixel(place).x, pixel(place).y, std::fmin(std::fmax(1.F, radius_cm * scale), side), colour);
  }
  void line(Vec2 from, Vec2 to, Colour colour) const {
    canvas.line(pixel(from).x, pixel(from).y, pixel(to).x, pixel(to).y, colour);
  }
};

void draw_track(const View& view, const v1::Track& track, int index) {
  const Colour colour = pens[index % pens.size()];
  const tracks::Circle circle{{track.x_cm(), track.y_cm()}, tracks::heading(track.phi_rad()), track.curvature_per_cm()};
  const auto at = [&](int step) { return circle.advanced(track.length_cm() * static_cast<float>(step) / 200).point; };
  for (int step = 0; step < 200; ++step) view.line(at(step), at(step + 1), colour);
  const int y = top + 40 + 70 * index;
  const char* const kind = track.rough() ? "rough" : (track.primary() ? "primary" : "secondary");
  view.canvas.text(
      side, y, Anchor::left,
      fmt::format("{}{}, {}", kind, track.looper() ? " looper" : "", counted(track.tubes().rows_size(), "tube")),
      colour);
  if (!track.has_pt_gev()) return;
  const std::string pz = track.has_pz_gev() ? fmt::format("  pz {:.2f}", track.pz_gev()) : "";
  view.canvas.text(side, y + 26, Anchor::left,
                   fmt::format("{:+d}  pt {:.3f}{} GeV/c", track.charge(), track.pt_gev(), pz), Canvas::ink);
}

}  // namespace

void save_event_picture(const Bunch& display, const std::filesystem::path& path) {
  const auto body = display.body<v1::EventDisplay>();
  const auto table = [&](const char* name, std::size_t width) {
    return ArrayView(display, name).values<float>(ArrayView(display, name).size() / width * width);
  };
  const std::vector tubes = table("tubes", 3);
  const std::vector hits = table("hits", 4);
  float outer_cm = 1;
  for (const float value : tubes) outer_cm = std::max(outer_cm, std::abs(value) + 3 * body.tube_radius_cm());
  Canvas canvas(side + legend_width, top + side, Canvas::paper);
  const View view{canvas, side / 2.F / outer_cm};

  for (std::size_t i = 0; i < tubes.size(); i += 3)
    view.ring({tubes[i], tubes[i + 1]}, body.tube_radius_cm(), tubes[i + 2] > 0 ? skewed : axial);
  for (std::size_t i = 0; i < hits.size(); i += 4) {
    const Colour colour =
        hits[i + 3] >= 0 && hits[i + 3] < 1e6F ? pens[static_cast<std::size_t>(hits[i + 3]) % pens.size()] : unowned;
    const Vec2 middle = view.pixel({hits[i], hits[i + 1]});
    const int size = std::isnan(hits[i + 2]) ? 5 : 2;
    canvas.fill(static_cast<int>(middle.x) - size / 2, static_cast<int>(middle.y) - size / 2, size, size, colour);
    view.ring({hits[i], hits[i + 1]}, hits[i + 2], colour);
  }
  const v1::Event& event = body.event();
  for (int i = 0; i < event.tracks_size(); ++i) draw_track(view, event.tracks(i), i);

  const std::string name =
      event.has_number() ? fmt::format("Event {}", event.number()) : fmt::format("The event at {} ns", event.t0_ns());
  canvas.text(20, 28, Anchor::left,
              event.tracks().empty() ? "No track was found"
                                     : fmt::format("{}: {}", name, counted(event.tracks_size(), "track")),
              Canvas::ink);
  canvas.text(side, top + side - 56, Anchor::left, "Rings are isochrones; grey ones", unowned);
  canvas.text(side, top + side - 30, Anchor::left, "are on no track of this event.", unowned);
  const float bar_cm = std::pow(10.F, std::floor(std::log10(outer_cm / 2)));
  canvas.line(20, top + side - 20, 20 + bar_cm * view.scale, top + side - 20, Canvas::ink);
  canvas.text(20, top + side - 40, Anchor::left, fmt::format("{:g} cm", bar_cm), Canvas::ink);
  canvas.save_png(path);
}

}  // namespace wakeline
