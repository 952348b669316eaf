#include "services/tracks/results/event_picture.hpp"

#include <algorithm>

#include "common/base/strings.hpp"
#include "services/pictures/plot.hpp"
#include "services/tracks/hits.hpp"

namespace wakeline::tracks {
namespace {

constexpr int side_px = 1000;
constexpr int top_px = 50;
constexpr int legend_left_px = side_px + 20;
constexpr int legend_width_px = 340;
constexpr int legend_pitch_px = 58;
constexpr int max_legend_tracks = 14;
constexpr Colour axial{32, 38, 54};
constexpr Colour skewed{48, 36, 58};
constexpr Colour unowned{140, 146, 160};

/// The detector as it is seen along the beam, which is in the middle.
struct BeamView {
  Canvas& canvas;
  double px_per_cm;

  PixelPoint pixel(geometry::Vec2 position) const {
    return {side_px / 2.0 + position.x * px_per_cm, top_px + side_px / 2.0 - position.y * px_per_cm};
  }
};

void draw_track(const BeamView& view, const v1::Track& track, int index) {
  constexpr int steps = 200;
  const Circle circle{{track.x_cm(), track.y_cm()}, heading(track.phi_rad()), track.curvature_per_cm()};
  std::array<PixelPoint, steps + 1> points{};
  for (int step = 0; step <= steps; ++step)
    points[step] = view.pixel(circle.advanced(track.length_cm() * static_cast<float>(step) / steps).point);
  view.canvas.polyline(points, pen_colour(index), 1.5);
}

void draw_legend(Canvas& canvas, const v1::Event& event) {
  double y = top_px + 30;
  for (int i = 0; i < std::min(event.tracks_size(), max_legend_tracks); ++i, y += legend_pitch_px) {
    const v1::Track& track = event.tracks(i);
    const char* const kind = track.rough() ? "Rough" : (track.primary() ? "Primary" : "Secondary");
    canvas.text(
        {legend_left_px, y},
        fmt::format("{}{}, {}", kind, track.looper() ? " looper" : "", counted(track.tubes().rows_size(), "tube")),
        pen_colour(i), {});
    if (!track.has_pt_gev()) continue;
    const std::string pz =
        track.has_pz_gev() ? fmt::format(", pz {:.2f}", std::round(100 * track.pz_gev()) / 100 + 0.0) : "";
    const std::string charge = track.charge() == 0 ? "±1" : fmt::format("{:+d}", track.charge());
    const std::string momentum = fmt::format("q {}, pt {:.3f}{} GeV/c", charge, track.pt_gev(), pz);
    canvas.text({legend_left_px, y + 22}, replaced(momentum, "-", "−"), Canvas::ink, {});
  }
  if (event.tracks_size() > max_legend_tracks)
    canvas.text({legend_left_px, y}, fmt::format("and {} more", event.tracks_size() - max_legend_tracks), Canvas::ink,
                {});
  canvas.text({legend_left_px, top_px + side_px - 74}, "Purple tubes are skewed.", unowned, {});
  canvas.text({legend_left_px, top_px + side_px - 52}, "Rings are isochrones; grey ones", unowned, {});
  canvas.text({legend_left_px, top_px + side_px - 30}, "are on no track of this event.", unowned, {});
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
  Canvas canvas(side_px + legend_width_px, top_px + side_px);
  const BeamView view{canvas, side_px / 2.0 / outer_cm};

  const double tube_radius_px = std::fmax(1, body.tube_radius_cm() * view.px_per_cm - 0.5);
  for (std::size_t i = 0; i < tubes.size(); i += 3)
    canvas.disc(view.pixel({tubes[i], tubes[i + 1]}), tube_radius_px, tubes[i + 2] > 0 ? skewed : axial);
  for (std::size_t i = 0; i < hits.size(); i += 4) {
    const float isochrone_cm = hits[i + 2];
    const float track = hits[i + 3];
    const Colour colour = track >= 0 && track < 1e6F ? pen_colour(static_cast<std::size_t>(track)) : unowned;
    const PixelPoint wire = view.pixel({hits[i], hits[i + 1]});
    canvas.disc(wire, std::isnan(isochrone_cm) ? 3 : 1.2, colour);
    if (isochrone_cm > 0) canvas.ring(wire, isochrone_cm * view.px_per_cm, colour, 1.25);
  }
  const v1::Event& event = body.event();
  for (int i = 0; i < event.tracks_size(); ++i) draw_track(view, event.tracks(i), i);
  draw_legend(canvas, event);

  const std::string name =
      event.has_number() ? fmt::format("Event {}", event.number()) : fmt::format("The event at {} ns", event.t0_ns());
  canvas.text({20, 28},
              event.tracks().empty() ? "No track was found"
                                     : fmt::format("{}: {}", name, counted(event.tracks_size(), "track")),
              Canvas::ink, {.size_px = 20});
  const double bar_cm = std::pow(10, std::floor(std::log10(outer_cm / 2)));
  constexpr double bar_y = top_px + side_px - 20;
  canvas.polyline(std::array<PixelPoint, 2>{{{20, bar_y}, {20 + bar_cm * view.px_per_cm, bar_y}}}, Canvas::ink, 2);
  canvas.text({20, bar_y - 18}, fmt::format("{:g} cm", bar_cm), Canvas::ink, {});
  canvas.save(path);
}

}  // namespace wakeline::tracks
