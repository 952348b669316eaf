#include "kernels/tracking/initiation/crossings.hpp"

#include <algorithm>
#include <map>

namespace wakeline::tracking {
namespace {

/// Ellipses are crossed at one height, which counts from the airspace's floor and stands for all within the reach.
struct HeightBand {
  double height_m;
  double reach_m;
};

struct CrossingCuts {
  std::array<HeightBand, 6> bands{{{700, 900}, {2500, 1500}, {5000, 1700}, {8000, 2000}, {11500, 2400}, {16500, 3500}}};
  /// A chord then strays from an ellipse of 100 km by under 100 m.
  int ellipse_points = 72;
  double gate_sigmas = 3.5;
  /// The linearisation about a crossing is good to these.
  double range_slack_m = 150;
  double rate_slack_mps = 6;
  double max_speed_mps = 450;
  double max_climb_mps = 40;
  /// Ellipses that cross at a smaller angle give no point, and another pair finds the aircraft.
  double min_crossing_sine = 0.05;
  /// The tracks of a station spread over about 100 km and 500 m/s.
  double plane_m2ps = 5e7;
  /// Seeds of the same tracks that lie closer lead to the same fit.
  double same_seed_m = 8000;
  /// All pairs of six stations with 50 tracks each are within this.
  std::size_t max_track_pairs = 40'000;
};

constexpr CrossingCuts crossing_cuts;

double range_of(const FreeTrack& track) { return track.state.mean[bistatic::range]; }
double rate_of(const FreeTrack& track) { return track.state.mean[bistatic::rate]; }
double range_variance(const FreeTrack& track) {
  return square(track.state.sigma(bistatic::range)) + square(track.observer.bias_sigma_m);
}

/// The angle from a track's bearing to a point.
double bearing_error_rad(const FreeTrack& track, const Vec3& point) {
  return std::remainder(track.observer.sites->bearing_rad(point) - track.state.mean[bistatic::bearing],
                        2 * geometry::pi);
}

/// Two tracks, linearised about a point at which their ellipses cross.
struct Crossing {
  const FreeTrack& first;
  const FreeTrack& second;
  Vec3 point;
  Vec3 up = n_vector_of(point).up;
  BistaticPath first_path = first.observer.sites->path_to(point);
  BistaticPath second_path = second.observer.sites->path_to(point);
  double area = dot(cross(first_path.gradient(), second_path.gradient()), up);
  /// Each of these level steps adds a metre to one range, and leaves the other as it is.
  Vec3 first_step = cross(second_path.gradient(), up) * (1 / area);
  Vec3 second_step = cross(up, first_path.gradient()) * (1 / area);
  /// This step rises by a metre, and leaves both ranges as they are.
  Vec3 rise = up - first_step * dot(first_path.gradient(), up) - second_step * dot(second_path.gradient(), up);
  Vec3 position = point + first_step * (range_of(first) - first_path.range_m) +
                  second_step * (range_of(second) - second_path.range_m);
  Vec3 level_velocity = first_step * rate_of(first) + second_step * rate_of(second);

  /// The variance that the two ranges give to a quantity with this gradient.
  double variance_of(const Vec3& gradient) const {
    return square(dot(gradient, first_step)) * range_variance(first) +
           square(dot(gradient, second_step)) * range_variance(second);
  }

  /// How far a quantity with this gradient may be from its value here, within a band.
  double tolerance(const Vec3& gradient, double own_variance, const HeightBand& band) const {
    return crossing_cuts.gate_sigmas * std::sqrt(own_variance + variance_of(gradient)) +
           std::abs(dot(gradient, rise)) * band.reach_m;
  }

  bool fits_bearing(const FreeTrack& track, const HeightBand& band) const {
    return !track.has_bearing ||
           std::abs(bearing_error_rad(track, position)) < tolerance(track.observer.sites->bearing_gradient(position),
                                                                    square(track.state.sigma(bistatic::bearing)), band);
  }

  bool is_plausible(const HeightBand& band) const {
    return std::abs(area) >
               crossing_cuts.min_crossing_sine * length(first_path.gradient()) * length(second_path.gradient()) &&
           length(level_velocity) < crossing_cuts.max_speed_mps && fits_bearing(first, band) &&
           fits_bearing(second, band);
  }
};

class CrossingSearch {
 public:
  CrossingSearch(std::span<const FreeTrack> tracks, const Airspace& airspace) : tracks_(tracks), airspace_(airspace) {
    std::map<int, Station> by_station;
    for (int index = 0; index < std::ssize(tracks); ++index) {
      Station& station = by_station[tracks[index].observer.station];
      station.tracks.push_back(index);
      station.max_variance = std::max(station.max_variance, range_variance(tracks[index]));
    }
    for (auto& [number, station] : by_station) {
      std::ranges::stable_sort(station.tracks, {}, [&](int index) { return range_of(tracks[index]); });
      stations_.push_back(std::move(station));
    }
  }

  std::vector<Seed> run(std::uint64_t round) {
    std::vector<std::pair<const Station*, const Station*>> pairs;
    for (std::size_t step = 1; step < stations_.size(); ++step) {
      for (std::size_t first = 0; first + step < stations_.size(); ++first) {
        if (any_of(stations_[first]).group != any_of(stations_[first + step]).group)
          pairs.emplace_back(&stations_[first], &stations_[first + step]);
      }
    }
    // A prime stride starts each round far from the last.
    constexpr std::uint64_t stride = 7919;
    std::size_t work = 0;
    for (std::size_t i = 0; i < pairs.size() && work < crossing_cuts.max_track_pairs; ++i) {
      const auto [first, second] = pairs[(round * stride + i) % pairs.size()];
      work += first->tracks.size() * second->tracks.size();
      for (const int index : first->tracks) {
        for (const HeightBand& band : crossing_cuts.bands) walk_ellipse(index, *second, band);
      }
    }
    std::vector<Found> all;
    for (const auto& [members, found] : found_) all.insert(all.end(), found.begin(), found.end());
    std::ranges::stable_sort(all, std::greater(), &Found::significance);
    std::vector<Seed> seeds;
    for (Found& found : all) seeds.push_back(std::move(found.seed));
    return seeds;
  }

 private:
  /// A station's tracks are in the order of their ranges.
  struct Station {
    std::vector<int> tracks;
    double max_variance = 0;
  };

  struct Found {
    Seed seed;
    /// Minus the logarithm of the chance that the other stations agree with the crossing by accident.
    double significance;
    /// How far the seed was moved from its crossing.
    double moved_m;
  };

  const FreeTrack& any_of(const Station& station) const { return tracks_[station.tracks[0]]; }

  std::span<const int> tracks_between(const Station& station, double low_m, double high_m) const {
    const auto range = [&](int index) { return range_of(tracks_[index]); };
    return {std::ranges::lower_bound(station.tracks, low_m, {}, range),
            std::ranges::lower_bound(station.tracks, high_m, {}, range)};
  }

  void walk_ellipse(int first, const Station& other, const HeightBand& band) {
    const std::vector<Vec3> curve = tracks_[first].observer.sites->ellipse(
        range_of(tracks_[first]), airspace_.floor_m + band.height_m, crossing_cuts.ellipse_points);
    if (curve.empty()) return;
    const Sites& sites = *any_of(other).observer.sites;
    Vec3 from = curve.back();
    double from_m = sites.path_to(from).range_m;
    for (const Vec3& to : curve) {
      const double to_m = sites.path_to(to).range_m;
      for (const int second : tracks_between(other, std::min(from_m, to_m), std::max(from_m, to_m)))
        examine(first, second, from + (to - from) * ((range_of(tracks_[second]) - from_m) / (to_m - from_m)), band);
      from = to;
      from_m = to_m;
    }
  }

  void examine(int first, int second, const Vec3& point, const HeightBand& band) {
    const Crossing crossing{tracks_[first], tracks_[second], point};
    if (!crossing.is_plausible(band)) return;
    std::vector<std::pair<int, double>> thirds;
    double significance = 0;
    for (const Station& station : stations_) {
      if (any_of(station).group != tracks_[first].group && any_of(station).group != tracks_[second].group)
        significance += add_agreeing(crossing, station, band, thirds);
    }
    for (const auto& [third, rise_m] : thirds) note({first, second, third}, crossing, rise_m, significance);
    if (tracks_[first].has_bearing || tracks_[second].has_bearing) note({first, second}, crossing, 0, 0);
  }

  /// Adds the station's tracks that agree, each with the rise from the crossing that fits it best. Returns the
  /// significance of the best.
  double add_agreeing(const Crossing& crossing, const Station& station, const HeightBand& band,
                      std::vector<std::pair<int, double>>& thirds) const {
    const BistaticPath path = any_of(station).observer.sites->path_to(crossing.position);
    const Vec3 gradient = path.gradient();
    const double reach_m = crossing.tolerance(gradient, station.max_variance, band) + crossing_cuts.range_slack_m;
    const auto near = tracks_between(station, path.range_m - reach_m, path.range_m + reach_m);
    if (near.empty()) return 0;
    const double per_rise = dot(gradient, crossing.rise);
    const Vec3& velocity = crossing.level_velocity;
    const Vec3 rate_gradient = path.gradient_rate(velocity) -
                               crossing.first_path.gradient_rate(velocity) * dot(gradient, crossing.first_step) -
                               crossing.second_path.gradient_rate(velocity) * dot(gradient, crossing.second_step);
    double significance = 0;
    for (const int index : near) {
      const FreeTrack& track = tracks_[index];
      const double miss_m = range_of(track) - path.range_m;
      const double slack_m = crossing.tolerance(gradient, range_variance(track), band) + crossing_cuts.range_slack_m;
      const double slack_mps = crossing_cuts.rate_slack_mps + std::abs(per_rise) * crossing_cuts.max_climb_mps +
                               crossing.tolerance(rate_gradient, square(track.state.sigma(bistatic::rate)), band);
      if (!(std::abs(rate_of(track) - dot(gradient, velocity)) < slack_mps && std::abs(miss_m) < slack_m &&
            crossing.fits_bearing(track, band)))
        continue;
      thirds.emplace_back(index, geometry::clamp_abs(miss_m / per_rise, band.reach_m));
      const double by_chance =
          4 * slack_m * slack_mps * static_cast<double>(station.tracks.size()) / crossing_cuts.plane_m2ps;
      significance = std::max(significance, -std::log(by_chance));
    }
    return significance;
  }

  void note(std::vector<int> members, const Crossing& crossing, double rise_m, double significance) {
    std::ranges::sort(members);
    Found next{{members, crossing.position + crossing.rise * rise_m, crossing.level_velocity},
               significance,
               length(crossing.rise * rise_m)};
    std::vector<Found>& known = found_[members];
    const auto same = std::ranges::find_if(known, [&](const Found& found) {
      return length(across(found.seed.position - next.seed.position, crossing.up)) < crossing_cuts.same_seed_m;
    });
    if (same == known.end()) return known.push_back(std::move(next));
    next.significance = same->significance = std::max(significance, same->significance);
    if (next.moved_m < same->moved_m) *same = next;
  }

  std::span<const FreeTrack> tracks_;
  Airspace airspace_;
  std::vector<Station> stations_;
  std::map<std::vector<int>, std::vector<Found>> found_;
};

}  // namespace

std::vector<Seed> find_crossings(std::span<const FreeTrack> tracks, const Airspace& airspace, std::uint64_t round) {
  return CrossingSearch(tracks, airspace).run(round);
}

std::optional<Seed> bearing_crossing(std::span<const FreeTrack> tracks, int index, const Airspace& airspace) {
  const FreeTrack& track = tracks[index];
  const std::vector<Vec3> curve = track.observer.sites->ellipse(
      range_of(track), airspace.floor_m + crossing_cuts.bands[0].height_m, crossing_cuts.ellipse_points);
  if (curve.empty()) return std::nullopt;
  const Vec3 point =
      std::ranges::min(curve, {}, [&](const Vec3& at) { return std::abs(bearing_error_rad(track, at)); });
  const Vec3 gradient = track.observer.sites->path_to(point).gradient();
  return Seed{{index}, point, gradient * (rate_of(track) / dot(gradient, gradient))};
}

}  // namespace wakeline::tracking
