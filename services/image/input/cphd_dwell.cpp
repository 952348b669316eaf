#include "services/image/input/cphd_dwell.hpp"

#include <functional>

namespace wakeline::image {
namespace {

using geometry::Vec3;
using imaging::TimePolynomial;

constexpr int nodes = TimePolynomial::order + 1;
constexpr int max_exponent = 32;

/// Takes a local position to the image area's coordinates IAX and IAY, as x and y.
using AreaCoordinates = std::function<Vec3(const Vec3&)>;

/// The origin and the axes of the image area's coordinates.
struct AreaAxes {
  explicit AreaAxes(const CphdFile& file) {
    const pugi::xml_node scene = file.root().child("SceneCoordinates");
    const auto number = [&](const std::string& path) { return file.number(scene, path, -1e8, 1e8); };
    const auto vector = [&](const std::string& path) {
      return Vec3{number(path + "/X"), number(path + "/Y"), number(path + "/Z")};
    };
    const auto step = [&](const std::string& path) { return Vec3{number(path + "/Lat"), number(path + "/Lon"), 0}; };
    reference = vector("IARP/ECF");
    origin = to_geodetic(geometry::n_vector_of(reference));
    is_planar = scene.first_element_by_path("ReferenceSurface/HAE").empty();
    x = is_planar ? vector("ReferenceSurface/Planar/uIAX") : step("ReferenceSurface/HAE/uIAXLL");
    y = is_planar ? vector("ReferenceSurface/Planar/uIAY") : step("ReferenceSurface/HAE/uIAYLL");
  }

  Vec3 ecef(double iax_m, double iay_m) const {
    const Vec3 offset = x * iax_m + y * iay_m;
    if (is_planar) return reference + offset;
    return to_ecef(geometry::Geodetic{origin.latitude_deg + offset.x / geometry::degree,
                                      origin.longitude_deg + offset.y / geometry::degree, origin.height_m});
  }

  Vec3 area(const Vec3& ecef) const {
    if (is_planar) return {dot(ecef - reference, x), dot(ecef - reference, y), 0};
    const geometry::Geodetic place = to_geodetic(geometry::n_vector_of(ecef));
    const Vec3 radians = Vec3{place.latitude_deg - origin.latitude_deg,
                              std::remainder(place.longitude_deg - origin.longitude_deg, 360), 0} *
                         geometry::degree;
    return Vec3{cross(radians, y).z, cross(x, radians).z, 0} * (1 / cross(x, y).z);
  }

  Vec3 reference;
  geometry::Geodetic origin{};
  bool is_planar = false;
  /// On a plane these are directions. On the ellipsoid they are radians of latitude and of longitude for each metre.
  Vec3 x;
  Vec3 y;
};

AreaCoordinates area_coordinates(const CphdFile& file, const geometry::Coordinates& local) {
  const AreaAxes axes(file);
  return [axes, local, height_m = local.from_ecef(axes.reference).z](const Vec3& at) {
    return axes.area(local.ecef({at.x, at.y, height_m}));
  };
}

double chebyshev_node(int index) { return std::cos(geometry::pi * (index + 0.5) / nodes); }

/// Returns the coefficients of the polynomial that is 1 at this node, and 0 at the others.
std::array<double, nodes> lagrange_polynomial(int own) {
  std::array<double, nodes> terms{1};
  for (int other = 0; other < nodes; ++other) {
    for (int power = nodes - 1; power >= 0 && other != own; --power) {
      terms[power] = ((power > 0 ? terms[power - 1] : 0) - chebyshev_node(other) * terms[power]) /
                     (chebyshev_node(own) - chebyshev_node(other));
    }
  }
  return terms;
}

TimePolynomial restated(const CphdFile& file, const pugi::xml_node& polynomial, const AreaCoordinates& to_area,
                        const imaging::Dwell& dwell) {
  TimePolynomial result;
  for (int node = 0; node < nodes * nodes; ++node) {
    const Vec3 area = to_area(dwell.middle + Vec3{dwell.half_size.x * chebyshev_node(node / nodes),
                                                  dwell.half_size.y * chebyshev_node(node % nodes), 0});
    double time_s = 0;
    for (const pugi::xml_node& term : polynomial.children("Coef")) {
      const auto exponent = [&](const char* name) {
        return std::clamp(term.attribute(name).as_int(), 0, max_exponent);
      };
      time_s += file.number(term, ".", -1e30, 1e30) * std::pow(area.x, exponent("exponent1")) *
                std::pow(area.y, exponent("exponent2"));
    }
    const std::array in_x = lagrange_polynomial(node / nodes);
    const std::array in_y = lagrange_polynomial(node % nodes);
    for (int i = 0; i < nodes * nodes; ++i)
      result.terms_s[i / nodes][i % nodes] += time_s * in_x[i / nodes] * in_y[i % nodes];
  }
  return result;
}

}  // namespace

geometry::Box read_image_area(const CphdFile& file, std::string_view channel, const geometry::Coordinates& local) {
  pugi::xml_node area = file.channel_parameters(channel).child("ImageArea");
  if (area.empty()) area = file.root().first_element_by_path("SceneCoordinates/ImageArea");
  geometry::Box box;
  if (area.empty()) return box;
  const AreaAxes axes(file);
  for (const char* x : {"X1Y1/X", "X2Y2/X"}) {
    for (const char* y : {"X1Y1/Y", "X2Y2/Y"})
      box.cover(local.from_ecef(axes.ecef(file.number(area, x, -1e8, 1e8), file.number(area, y, -1e8, 1e8))));
  }
  return box;
}

std::optional<imaging::Dwell> read_dwell(const CphdFile& file, std::string_view channel,
                                         const geometry::Coordinates& local, geometry::Box scene) {
  const pugi::xml_node all = file.root().child("Dwell");
  const pugi::xml_node own = file.channel_parameters(channel).child("DwellTimes");
  const pugi::xml_node centre = identified_child(all, "CODTime", own.child_value("CODId")).child("CODTimePoly");
  const pugi::xml_node duration = identified_child(all, "DwellTime", own.child_value("DwellId")).child("DwellTimePoly");
  if (centre.empty() || duration.empty()) return std::nullopt;
  constexpr double unnamed_half_size_m = 1000;
  if (scene.empty()) scene.cover({}, unnamed_half_size_m);
  imaging::Dwell dwell{scene.middle(), {std::max(1.0, scene.size().x / 2), std::max(1.0, scene.size().y / 2), 0}};
  const AreaCoordinates to_area = area_coordinates(file, local);
  dwell.centre = restated(file, centre, to_area, dwell);
  dwell.duration = restated(file, duration, to_area, dwell);
  return dwell;
}

DwellSpans::DwellSpans(const imaging::Dwell& dwell) {
  constexpr double steps = 4;
  const auto cover = [](std::array<double, 2>& span_s, double time_s) {
    span_s = {std::min(span_s[0], time_s), std::max(span_s[1], time_s)};
  };
  for (int row = -steps; row <= steps; ++row) {
    for (int column = -steps; column <= steps; ++column) {
      const double centre_s = dwell.centre(column / steps, row / steps).x;
      const double half_s = dwell.duration(column / steps, row / steps).x / 2;
      cover(begins_s, centre_s - half_s);
      cover(ends_s, centre_s + half_s);
    }
  }
}

}  // namespace wakeline::image
