#pragma once

#include <numbers>
#include <random>

#include "kernels/tracks/events.hpp"
#include "tests/kernels/backends.hpp"

namespace wakeline::tracks {

inline constexpr std::array all_methods{Method::walk, Method::triplet, Method::line_hough, Method::circle_hough};

struct Helix {
  double phi_rad;
  double curvature;
  double dip = 0.5;
  double x_cm = 0, y_cm = 0, z_cm = 0;
  double loss_per_cm = 0;  ///< The fraction by which the curvature grows in each centimetre.
};

struct Fired {
  std::int32_t time;
  std::uint16_t tube;
  float isochrone_cm;
  int side;
  float sigma_cm;
};

/// Lists the tubes whose wires pass within 3 cm. The loop calls nothing, since the sanitizers' build does not inline.
inline std::vector<std::size_t> tubes_near(std::span<const Tube> tubes, double x, double y, double z) {
  std::vector<std::size_t> near;
  const Tube* const first = tubes.data();
  for (std::size_t index = 0, count = tubes.size(); index < count; ++index) {
    const Tube& tube = first[index];
    const double along = (z - tube.z_cm) / tube.wire_z;
    const double dx = tube.x_cm + along * tube.wire_x - x;
    const double dy = tube.y_cm + along * tube.wire_y - y;
    if (dx * dx + dy * dy < 9) near.push_back(index);
  }
  return near;
}

/// Walks along a helix in doubles, and notes how near it comes to each wire.
inline std::vector<Fired> fire(const Geometry& geometry, const Helix& helix, double longest_cm = 100) {
  constexpr double step = 0.01;
  std::vector<Fired> hits;
  std::vector<std::size_t> near;
  double x = helix.x_cm;
  double y = helix.y_cm;
  for (int i = 0; i * step < longest_cm && std::hypot(x, y) < geometry.layout.outer_cm; ++i) {
    const double arc_cm = (i + 0.5) * step;
    const double angle = helix.phi_rad + helix.curvature * arc_cm * (1 + 0.5 * helix.loss_per_cm * arc_cm);
    x += step * std::cos(angle);
    y += step * std::sin(angle);
    const double z = helix.z_cm + helix.dip * (i + 1) * step;
    const auto offset = [&](const Tube& tube) {
      return std::pair{tube.x_cm + (z - tube.z_cm) * tube.wire_x / tube.wire_z - x,
                       tube.y_cm + (z - tube.z_cm) * tube.wire_y / tube.wire_z - y};
    };
    if (i % 100 == 0) near = tubes_near(geometry.tubes, x, y, z);
    for (const std::size_t tube : near) {
      const auto [dx, dy] = offset(geometry.tubes[tube]);
      const Fired hit{0, static_cast<std::uint16_t>(tube), static_cast<float>(std::hypot(dx, dy)),
                      std::cos(angle) * dy > std::sin(angle) * dx ? 1 : -1};
      if (hit.isochrone_cm > geometry.layout.tube_radius_cm ||
          std::abs(z - geometry.tubes[tube].z_cm) > geometry.tubes[tube].half_length_cm)
        continue;
      const auto known = std::ranges::find(hits, hit.tube, &Fired::tube);
      if (known == hits.end())
        hits.push_back(hit);
      else if (hit.isochrone_cm < known->isochrone_cm)
        *known = hit;
    }
  }
  return hits;
}

class FinderTest : public OnBothBackends {
 protected:
  std::vector<Track> find(std::vector<Fired> hits, const FinderSettings& settings, bool stream_of_times = false) {
    const DriftTable drift({}, geometry.layout.tube_radius_cm);
    std::ranges::stable_sort(hits, {}, &Fired::time);
    std::vector<std::int32_t> times;
    std::vector<std::uint16_t> tubes;
    std::vector<float> isochrones;
    std::vector<float> sigmas;
    for (const Fired& hit : hits) {
      times.push_back(hit.time);
      tubes.push_back(hit.tube);
      sigmas.push_back(hit.sigma_cm);
      if (!stream_of_times) isochrones.push_back(hit.isochrone_cm);
    }
    Slicer slicer(stream_of_times ? reach_ns(drift) : 0);
    std::vector<Slice> slices;
    for (int first = 0; first < std::ssize(hits); first += slices.back().hits)
      slices.push_back(
          slicer.next(static_cast<int>(hits.size()) - first, [&](int i) { return times[first + i]; }, 1 << 30).value());
    const auto their_times = put(times);
    const auto their_tubes = put(tubes);
    const auto their_isochrones = put(isochrones);
    const auto their_sigmas = put(sigmas);
    if (!neighbours) neighbours.emplace(geometry);
    Finder finder(GetParam(), geometry, *neighbours, drift, settings);
    finder.start({their_times.span(), their_tubes.span(), their_isochrones.span(), {}, their_sigmas.span()}, slices,
                 times, stream());
    const FinderResult found = finder.finish(stream());
    members.clear();
    for (const TrackHit member : found.track_hits) members.emplace_back(hits[member.index()], member.side());
    return {found.tracks.begin(), found.tracks.end()};
  }

  Geometry geometry{panda_like_tubes()};
  std::optional<Neighbours> neighbours;
  std::vector<std::pair<Fired, int>> members;
};

}  // namespace wakeline::tracks
