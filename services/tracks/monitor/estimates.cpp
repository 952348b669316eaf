#include "services/tracks/monitor/estimates.hpp"

#include <algorithm>

#include "kernels/tracks/detector/neighbours.hpp"

namespace wakeline::tracks {
namespace {

/// A median is less certain than a mean by this factor.
constexpr float median_inefficiency = 1.25F;

/// How much wider a distribution is than its measurement makes it.
float excess_width(float width, float sigma) { return std::sqrt(std::max(square(width) - square(sigma), 0.F)); }

}  // namespace

std::optional<v1::DetectorHealth::Beam> estimate_beam(const DetectorCounts& counts, const Beam& set) {
  constexpr std::int64_t min_tracks = 50;
  // A beam at (x, y) is missed by y cos φ − x sin φ. Each sector's median is one measurement of that.
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double x_sum = 0;
  double y_sum = 0;
  double width_sum = 0;
  std::int64_t tracks = 0;
  for (const SectorCounts& sector : counts.sectors) {
    const std::int64_t count = sector.misses.count();
    if (count < 3 || sector.sine.count <= 0 || sector.cosine.count <= 0) continue;
    const auto weight = static_cast<double>(count);
    const double per_x = -sector.sine.mean_cm();
    const double per_y = sector.cosine.mean_cm();
    const double miss_cm = sector.misses.quantile(0.5, SectorCounts::reach_cm);
    xx += weight * per_x * per_x;
    xy += weight * per_x * per_y;
    yy += weight * per_y * per_y;
    x_sum += weight * per_x * miss_cm;
    y_sum += weight * per_y * miss_cm;
    width_sum += weight * sector.misses.width(SectorCounts::reach_cm);
    tracks += count;
  }
  const double determinant = xx * yy - xy * xy;
  if (tracks < min_tracks || !(determinant > 0.02 * (xx + yy) * (xx + yy))) return std::nullopt;

  const auto width_cm = static_cast<float>(width_sum / static_cast<double>(tracks));
  const float sigma_cm = counts.miss_sigmas.mean_cm();
  v1::DetectorHealth::Beam beam;
  beam.set_tracks(tracks);
  beam.set_x_cm(set.position.x + static_cast<float>((yy * x_sum - xy * y_sum) / determinant));
  beam.set_y_cm(set.position.y + static_cast<float>((xx * y_sum - xy * x_sum) / determinant));
  beam.set_sigma_cm(median_inefficiency * std::max(width_cm, sigma_cm) *
                    static_cast<float>(std::sqrt(std::max(xx, yy) / determinant)));
  beam.set_size_cm(excess_width(width_cm, sigma_cm));
  const std::int64_t z_tracks = counts.z_misses.count();
  if (z_tracks < min_tracks) return beam;
  const float z_width_cm = counts.z_misses.width(DetectorCounts::z_reach_cm);
  beam.set_z_cm(set.z_cm + counts.z_misses.quantile(0.5, DetectorCounts::z_reach_cm));
  beam.set_z_sigma_cm(median_inefficiency * z_width_cm / std::sqrt(static_cast<float>(z_tracks)));
  beam.set_length_cm(excess_width(z_width_cm, counts.z_sigmas.mean_cm()));
  return beam;
}

std::vector<DriftError> drift_errors(const DetectorCounts& counts, float tube_radius_cm) {
  constexpr std::int64_t min_hits = 50;
  const auto& bins = counts.residuals_by_isochrone;
  std::vector<DriftError> errors;
  // At the wire and at the wall a hit can only be off one way, so the residuals there are not centred.
  constexpr std::size_t edge_bins = 2;
  for (std::size_t i = edge_bins; i + edge_bins < bins.size(); ++i) {
    if (bins[i].count >= min_hits)
      errors.push_back(
          {(static_cast<float>(i) + 0.5F) / static_cast<float>(bins.size()) * tube_radius_cm, bins[i].mean_cm()});
  }
  return errors;
}

std::vector<DriftPoint> corrected_drift(const DriftTable& drift, std::span<const DriftError> errors,
                                        float tube_radius_cm) {
  std::vector<DriftPoint> points;
  const auto add = [&](double isochrone_cm, double error_cm) {
    const DriftPoint point{drift.time_ns(isochrone_cm), isochrone_cm - error_cm};
    if (points.empty() || point.isochrone_cm > points.back().isochrone_cm) points.push_back(point);
  };
  for (const DriftError& error : errors) add(error.isochrone_cm, error.error_cm);
  if (points.size() < 2) return {};

  // Toward the wire and the wall it goes on at the speed of the nearest few points.
  const auto speed = [&](std::size_t from, std::size_t to) {
    return (points[to].isochrone_cm - points[from].isochrone_cm) / (points[to].time_ns - points[from].time_ns);
  };
  const std::size_t few = std::min<std::size_t>(3, points.size() - 1);
  const DriftPoint wire{points[0].time_ns - points[0].isochrone_cm / speed(0, few), 0};
  const DriftPoint last = points.back();
  if (last.isochrone_cm < tube_radius_cm)
    points.push_back(
        {last.time_ns + (tube_radius_cm - last.isochrone_cm) / speed(points.size() - 1 - few, points.size() - 1),
         tube_radius_cm});
  if (points[0].isochrone_cm > 0) points.insert(points.begin(), wire);
  // A stream cannot tell the table's start from the events' times, so that stays where it was.
  const double shift_ns = std::max(drift.time_ns(0), 0.0) - points[0].time_ns;
  for (DriftPoint& point : points) point = {point.time_ns + shift_ns, std::max(point.isochrone_cm, 0.0)};
  return points;
}

std::vector<TubeState> TubeJudge::judge(std::span<const TubeCounts> tubes) {
  // A tube is judged where so many firings are expected, or too many. Chance then explains neither state.
  constexpr std::int64_t min_firings = 25;
  constexpr std::int64_t dead_ratio = 20;
  constexpr std::int64_t noisy_ratio = 4;
  std::vector<TubeState> states;
  for (const Tube& tube : geometry_.tubes) states.push_back(tube.masked ? TubeState::masked : TubeState::good);
  if (std::ranges::max(tubes, {}, &TubeCounts::firings).firings < min_firings) return states;
  if (neighbours_.empty()) neighbours_ = parallel_neighbours(geometry_);

  std::vector<std::int64_t> firings;
  for (int tube = 0; tube < std::ssize(tubes); ++tube) {
    const Wire& wire = geometry_.wires[tube];
    firings.clear();
    for (const int other : neighbours_[tube]) {
      // A tube of another length sees other tracks.
      if (std::abs(geometry_.wires[other].half_z_cm - wire.half_z_cm) < 0.3F * wire.half_z_cm)
        firings.push_back(tubes[other].firings);
    }
    if (states[tube] == TubeState::masked || firings.size() < 3) continue;
    const auto middle = firings.begin() + std::ssize(firings) / 2;
    std::ranges::nth_element(firings, middle);
    const TubeCounts& own = tubes[tube];
    if (*middle >= min_firings && dead_ratio * own.firings < *middle) states[tube] = TubeState::dead;
    if (own.firings - own.hits_on_tracks >= (noisy_ratio - 1) * *middle + min_firings) states[tube] = TubeState::noisy;
  }
  return states;
}

}  // namespace wakeline::tracks
