#include "tests/reference/air_traffic.hpp"

#include <algorithm>
#include <map>

#include "kernels/tracking/locator/locator.hpp"

namespace wakeline::reference {
namespace {

constexpr double flight_step_s = 0.05;

}  // namespace

std::vector<AirScene::Station> AirScene::ring(int count) {
  const std::array<Vec3, 8> masts{{{-30e3, 5e3, 300},
                                   {22e3, 28e3, 500},
                                   {15e3, -34e3, 200},
                                   {-12e3, 41e3, 700},
                                   {44e3, -3e3, 250},
                                   {-27e3, -33e3, 900},
                                   {3e3, 17e3, 150},
                                   {-50e3, 30e3, 400}}};
  std::vector<Station> stations;
  for (const Vec3& mast : std::span(masts).first(count)) stations.push_back({mast, {0, 0, 20}});
  return stations;
}

AirTraffic::AirTraffic(AirScene scene, double duration_s)
    : scene_(std::move(scene)), coordinates_(geometry::Coordinates::local(scene_.origin)), random_(scene_.seed) {
  for (int aircraft = 0; aircraft < scene_.aircraft; ++aircraft) fly(duration_s + 1);
  for (int station = 0; station < std::ssize(scene_.stations); ++station) {
    const double bias_m = normal(scene_.range_bias_sigma_m);
    const double first_s = uniform(0, scene_.interval_s);
    for (int index = 0; first_s + index * scene_.interval_s < duration_s; ++index)
      scans_.push_back({station, scan(station, first_s + index * scene_.interval_s, bias_m)});
  }
  std::ranges::stable_sort(scans_, {}, [](const StationScan& entry) { return entry.scan.time_ns; });
}

/// Each leg is straight, a turn of up to 3°/s, a change of speed, or a climb of up to 12 m/s. It begins at once.
void AirTraffic::fly(double duration_s) {
  const double distance_m = scene_.radius_m * std::sqrt(uniform(0, 1));
  const double direction = uniform(0, 2 * geometry::pi);
  Vec3 position{distance_m * std::sin(direction), distance_m * std::cos(direction),
                uniform(scene_.min_height_m, scene_.max_height_m)};
  double course = uniform(0, 2 * geometry::pi);
  double speed_mps = uniform(120, 250);
  double turn_radps = 0;
  double accel_mps2 = 0;
  double climb_mps = 0;
  double leg_s = 0;
  std::vector<State>& flight = flights_.emplace_back();
  while (static_cast<double>(flight.size()) * flight_step_s < duration_s) {
    leg_s -= flight_step_s;
    if (scene_.manoeuvres && leg_s < 0) {
      leg_s = uniform(15, 50);
      const double kind = uniform(0, 1);
      const bool is_leaving = std::hypot(position.x, position.y) > scene_.radius_m &&
                              position.x * std::sin(course) + position.y * std::cos(course) > 0;
      turn_radps = geometry::degree * (is_leaving ? 3 : (kind < 0.35 ? uniform(-3, 3) : 0));
      accel_mps2 = kind > 0.85 ? (uniform(120, 250) - speed_mps) / leg_s : 0;
      const double rise_m = uniform(scene_.min_height_m, scene_.max_height_m) - position.z;
      climb_mps = kind > 0.25 && kind < 0.55 ? std::clamp(rise_m / leg_s, -12.0, 12.0) : 0;
    }
    const Vec3 velocity{speed_mps * std::sin(course), speed_mps * std::cos(course), climb_mps};
    if (!flight.empty()) position = position + (velocity + flight.back().velocity) * (flight_step_s / 2);
    flight.push_back({position, velocity});
    course += turn_radps * flight_step_s;
    speed_mps += accel_mps2 * flight_step_s;
  }
}

AirTraffic::State AirTraffic::state(int aircraft, double time_s) const {
  const auto step = static_cast<std::size_t>(time_s / flight_step_s);
  const double fraction = time_s / flight_step_s - static_cast<double>(step);
  const State& from = flights_[aircraft][step];
  const State& to = flights_[aircraft][step + 1];
  return {from.position + (to.position - from.position) * fraction,
          from.velocity + (to.velocity - from.velocity) * fraction};
}

std::pair<double, double> AirTraffic::bistatic(int station, int aircraft, double time_s) const {
  const AirScene::Station& ends = scene_.stations[station];
  const auto range_m = [&](const Vec3& point) {
    return length(point - ends.transmitter) + length(point - ends.receiver) - length(ends.transmitter - ends.receiver);
  };
  const auto [position, velocity] = state(aircraft, time_s);
  return {range_m(position), (range_m(position + velocity * 0.005) - range_m(position - velocity * 0.005)) / 0.01};
}

tracking::Scan AirTraffic::scan(int station, double time_s, double bias_m) {
  tracking::Scan made{std::llround(time_s * 1e9), scene_.interval_s, scene_.coverage, scene_.range_bias_sigma_m};
  const auto add = [&](double range_m, double rate_mps, double bearing_rad) {
    if (!scene_.coverage.has(range_m, rate_mps)) return;
    const double bearing_sigma_rad = scene_.bearing_sigma_deg * geometry::degree;
    made.echoes.push_back({range_m + bias_m + normal(scene_.range_sigma_m), scene_.range_sigma_m,
                           rate_mps + normal(scene_.rate_sigma_mps), scene_.rate_sigma_mps,
                           bearing_rad + normal(bearing_sigma_rad), bearing_sigma_rad});
  };
  for (int aircraft = 0; aircraft < scene_.aircraft; ++aircraft) {
    const auto [range_m, rate_mps] = bistatic(station, aircraft, time_s);
    const Vec3 line = state(aircraft, time_s).position - scene_.stations[station].receiver;
    const double cone_rad =
        line.y > 0 ? std::asin(line.x / length(line)) : geometry::pi - std::asin(line.x / length(line));
    if (uniform(0, 1) < scene_.detection_probability)
      add(range_m, rate_mps, scene_.has_line_array ? cone_rad : std::atan2(line.x, line.y));
  }
  if (scene_.has_line_array) made.broadside_rad = 0;
  for (int left = std::poisson_distribution(scene_.false_alarms)(random_); left > 0; --left) {
    const double range_m = uniform(0, scene_.coverage.max_range_m);
    const double rate_mps = uniform(-1, 1) * scene_.coverage.max_rate_mps;
    add(range_m, rate_mps, uniform(0, 2 * geometry::pi));
  }
  std::ranges::sort(made.echoes, {}, &tracking::Echo::range_m);
  return made;
}

std::vector<tracking::Sites> AirTraffic::sites() const {
  const auto geodetic = [&](const Vec3& point) { return to_geodetic(n_vector_of(coordinates_.ecef(point))); };
  std::vector<tracking::Sites> all;
  for (const auto& [transmitter, receiver] : scene_.stations)
    all.emplace_back(geodetic(transmitter), geodetic(receiver));
  return all;
}

AirTraffic::State AirTraffic::error(const tracking::AircraftEstimate& estimate, int aircraft, double time_s) const {
  const State truth = state(aircraft, time_s);
  const geometry::Axes axes = coordinates_.axes_of(estimate.position);
  return {axes.inward(coordinates_.from_ecef(to_ecef(estimate.position)) - truth.position),
          estimate.velocity_mps - axes.inward(truth.velocity)};
}

AirScore score_aircraft(const AirTraffic& traffic, const std::vector<std::vector<tracking::AircraftEstimate>>& seconds,
                        int from_s, double max_level_error_m) {
  constexpr double metres_per_mps = 10;
  AirScore score;
  // For each track number, these are its seconds with an aircraft less those without.
  std::map<std::uint64_t, int> balances;
  double rows = 0;
  double matched = 0;
  for (int time_s = from_s; time_s < std::ssize(seconds); ++time_s) {
    std::vector<bool> taken(traffic.scene().aircraft);
    for (const tracking::AircraftEstimate& estimate : seconds[time_s]) {
      ++rows;
      std::vector<double> distances;
      for (int aircraft = 0; aircraft < std::ssize(taken); ++aircraft) {
        const auto [position, velocity] = traffic.error(estimate, aircraft, time_s);
        const double level_m = std::hypot(position.x, position.y);
        distances.push_back(taken[aircraft] || level_m > max_level_error_m
                                ? geometry::unlimited
                                : level_m + metres_per_mps * length(velocity));
      }
      const auto nearest = static_cast<int>(std::ranges::min_element(distances) - distances.begin());
      const bool is_false = distances[nearest] == geometry::unlimited;
      balances[estimate.id] += is_false ? -1 : 1;
      if (is_false) continue;
      taken[nearest] = true;
      ++matched;
      const auto [position, velocity] = traffic.error(estimate, nearest, time_s);
      const std::array errors{position.x, position.y, position.z, velocity.x, velocity.y, velocity.z};
      for (std::size_t i = 0; i < errors.size(); ++i)
        score.normalised_errors[i] += errors[i] * errors[i] / estimate.covariance[7 * i];
      score.level_rms_m += position.x * position.x + position.y * position.y;
      score.height_rms_m += position.z * position.z;
    }
  }
  score.tracked = matched / static_cast<double>(traffic.scene().aircraft * (std::ssize(seconds) - from_s));
  score.false_fraction = (rows - matched) / std::max(rows, 1.0);
  score.level_rms_m = std::sqrt(score.level_rms_m / matched);
  score.height_rms_m = std::sqrt(score.height_rms_m / matched);
  for (double& error : score.normalised_errors) error /= matched;
  score.track_numbers = balances.size();
  score.false_tracks = std::ranges::count_if(balances, [](const auto& entry) { return entry.second < 0; });
  return score;
}

std::vector<std::vector<tracking::AircraftEstimate>> locate_each_second(const AirTraffic& traffic,
                                                                        const std::vector<StationScan>& scans) {
  constexpr std::int64_t second_ns = 1'000'000'000;
  tracking::Locator locator(traffic.sites());
  std::vector<std::vector<tracking::AircraftEstimate>> seconds;
  for (const auto& [station, scan] : scans) {
    while (std::ssize(seconds) * second_ns < scan.time_ns)
      seconds.push_back(locator.aircraft_at(std::ssize(seconds) * second_ns));
    locator.add(station, scan);
  }
  return seconds;
}

void blend_neighbours(std::vector<tracking::Echo>& echoes, std::mt19937& random) {
  for (std::size_t first = 0; first < echoes.size(); ++first) {
    for (std::size_t second = echoes.size() - 1; second > first; --second) {
      const double apart_m = echoes[second].range_m - echoes[first].range_m;
      const double apart_mps = echoes[second].rate_mps - echoes[first].rate_mps;
      if (std::abs(apart_m) > 1400 || std::abs(apart_mps) > 10) continue;
      const double fraction = std::uniform_real_distribution(0.3, 0.7)(random);
      echoes[first].range_m += fraction * apart_m;
      echoes[first].rate_mps += fraction * apart_mps;
      echoes.erase(echoes.begin() + static_cast<std::ptrdiff_t>(second));
    }
  }
}

AirScore score_fading_sky(int stations, int aircraft, unsigned seed) {
  constexpr double faded_fraction = 0.3;
  constexpr double spell_s = 60;
  std::mt19937 random(~seed);
  const auto happens = [&](double probability) { return std::bernoulli_distribution(probability)(random); };
  AirScene scene{
      .stations = AirScene::ring(6), .aircraft = aircraft, .radius_m = 40e3, .range_bias_sigma_m = 100, .seed = seed};
  std::ranges::shuffle(scene.stations, random);
  scene.stations.resize(stations);
  const AirTraffic traffic(scene, 100);
  std::map<std::pair<int, int>, bool> fades;
  std::vector<StationScan> scans = traffic.scans();
  for (auto& [station, scan] : scans) {
    for (int index = 0; index < aircraft; ++index) {
      bool& is_faded = fades.try_emplace({station, index}, happens(faded_fraction)).first->second;
      if (happens(scene.interval_s / spell_s * (is_faded ? 1 : faded_fraction / (1 - faded_fraction))))
        is_faded = !is_faded;
      if (!is_faded) continue;
      const auto own = traffic.bistatic(station, index, tracking::seconds_between(0, scan.time_ns));
      std::erase_if(scan.echoes, [&](const tracking::Echo& echo) {
        return std::abs(echo.range_m - own.first) < 600 && std::abs(echo.rate_mps - own.second) < 1.5;
      });
    }
    blend_neighbours(scan.echoes, random);
  }
  return score_aircraft(traffic, locate_each_second(traffic, scans), 0);
}

}  // namespace wakeline::reference
