#include "common/base/strings.hpp"
#include "kernels/geometry/box.hpp"
#include "services/locate/results/sky_documents.hpp"
#include "services/locate/results/sky_geometry.hpp"
#include "services/pictures/plot.hpp"

namespace wakeline::locate {
namespace {

/// A label takes about these fractions of the picture's height, across and up. One that would cover another is left
/// out.
constexpr double label_width = 0.22;
constexpr double label_height = 0.025;

/// A longer silence of ADS-B is drawn as a gap.
constexpr double max_joined_s = 60;

class SkyPicture {
 public:
  SkyPicture(const FlightPaths& paths, const v1::AircraftStates& last)
      : paths_(paths), last_(last), plane_(last), ellipses_(range_ellipses(last)) {
    std::erase_if(ellipses_, [](const RangeEllipse& ellipse) { return ellipse.track->aircraft() != 0; });
  }

  void save(const std::filesystem::path& path) {
    const geometry::Box box = extent();
    const double half_km = 0.56e-3 * std::max({box.size().y, box.size().x / Plot::aspect, 1e3});
    const auto axis = [](std::string label, double middle_m, double reach_km) {
      return Axis{std::move(label), middle_m / 1e3 - reach_km, middle_m / 1e3 + reach_km};
    };
    Plot plot(title(),
              axis(fmt::format("East of {} (km)", plane_.origin_text()), box.middle().x, half_km * Plot::aspect),
              axis("North (km)", box.middle().y, half_km));
    height_km_ = 2 * half_km;
    draw_ellipses(plot);
    draw_adsb(plot);
    draw_sites(plot);
    draw_tracks(plot);
    plot.save(path);
  }

 private:
  Plot::Point at(const geometry::Geodetic& position) const {
    const geometry::Vec2 point = plane_.point(position);
    return {point.x / 1e3, point.y / 1e3};
  }

  geometry::Box extent() const {
    geometry::Box box;
    const auto cover = [&](const geometry::Geodetic& position) {
      const geometry::Vec2 point = plane_.point(position);
      box.cover({point.x, point.y});
    };
    for (const v1::StationState& station : last_.stations()) {
      cover(position_in(station.transmitter()));
      cover(position_in(station.receiver()));
    }
    for (const auto& [track, path] : paths_.tracks()) {
      for (const FlightPaths::Point& point : path.points) cover(point.position);
    }
    for (const RangeEllipse& ellipse : ellipses_) {
      if (paths_.tracks().empty()) std::ranges::for_each(ellipse.points, cover);
    }
    return box;
  }

  std::string title() const {
    if (paths_.tracks().empty() && !last_.missing().empty())
      return "Too few stations for positions; each target lies on one of these ellipses";
    return fmt::format("{}; a dot marks each end{}", counted(std::ssize(paths_.tracks()), "track"),
                       paths_.adsb().empty() ? "" : ", and ADS-B is grey");
  }

  void draw_ellipses(Plot& plot) const {
    for (const RangeEllipse& ellipse : ellipses_) {
      Colour colour = pen_colour(ellipse.station);
      // Beside tracks, the ellipses are only what was left over.
      for (std::size_t i = 0; i < colour.size() && !paths_.tracks().empty(); ++i)
        colour[i] = static_cast<std::uint8_t>((colour[i] + 2 * Canvas::paper[i]) / 3);
      for (std::size_t i = 1; i < ellipse.points.size(); ++i)
        plot.outline(at(ellipse.points[i - 1]), at(ellipse.points[i]), colour);
    }
  }

  void draw_adsb(Plot& plot) const {
    for (const auto& [icao, path] : paths_.adsb()) {
      for (std::size_t i = 1; i < path.points.size(); ++i) {
        const FlightPaths::Point& from = path.points[i - 1];
        const FlightPaths::Point& to = path.points[i];
        if (static_cast<double>(to.time_ns) - static_cast<double>(from.time_ns) < max_joined_s * 1e9)
          plot.outline(at(from.position), at(to.position));
      }
    }
  }

  /// A site that several stations share is named by its kind.
  void draw_sites(Plot& plot) {
    std::map<std::pair<double, double>, std::string> sites;
    for (const v1::StationState& station : last_.stations()) {
      for (const auto& [site, kind] :
           {std::pair{&station.transmitter(), "transmitter"}, {&station.receiver(), "receiver"}}) {
        const auto [entry, is_new] = sites.try_emplace({site->latitude_deg(), site->longitude_deg()});
        entry->second = is_new ? fmt::format("{} {}", excerpt(station.name()), kind) : kind;
      }
    }
    for (const auto& [site, name] : sites) {
      const Plot::Point point = at({site.first, site.second});
      plot.dot(point, 6, Canvas::ink);
      plot.dot(point, 3.5, Canvas::paper);
      label(plot, point, name, Canvas::ink);
    }
  }

  void draw_tracks(Plot& plot) {
    for (const auto& [track, path] : paths_.tracks()) {
      std::vector<Plot::Point> line;
      for (const FlightPaths::Point& point : path.points) line.push_back(at(point.position));
      const Colour colour = pen_colour(track - 1);
      plot.polyline(line, colour, 2);
      plot.dot(line.back(), 4, colour);
      const std::string name = path.callsign.empty() ? path.icao : path.callsign;
      label(plot, line.back(),
            fmt::format("{}{}{}, {:.1f} km", track, path.was_checked ? "" : "?",
                        name.empty() ? "" : " (" + excerpt(name) + ")", path.points.back().position.height_m / 1e3),
            colour);
    }
  }

  void label(Plot& plot, Plot::Point point, const std::string& text, Colour colour) {
    const auto is_near = [&](Plot::Point other) {
      return std::abs(other.x - point.x) < label_width * height_km_ &&
             std::abs(other.y - point.y) < label_height * height_km_;
    };
    if (std::ranges::any_of(labelled_, is_near)) return;
    labelled_.push_back(point);
    plot.label(point, text, colour);
  }

  const FlightPaths& paths_;
  const v1::AircraftStates& last_;
  GroundPlane plane_;
  std::vector<RangeEllipse> ellipses_;
  double height_km_ = 0;
  std::vector<Plot::Point> labelled_;
};

}  // namespace

void save_sky_picture(const FlightPaths& paths, const v1::AircraftStates& last, const std::filesystem::path& path) {
  SkyPicture(paths, last).save(path);
}

}  // namespace wakeline::locate
