#include "services/image/analysis/pulse_weights.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

namespace wakeline::image {
namespace {

using geometry::Vec3;

/// Speeds are taken over this many transmissions, which evens out the noise of the positions.
constexpr std::ptrdiff_t speed_lag = 8;
/// The track is uneven if it is slower than this fraction of its usual speed, for `speed_lag` transmissions on end.
constexpr double slow_fraction = 0.6;
/// A step that is longer than this many usual ones is a gap in the data, and does not count.
constexpr double max_steps = 2;
/// The wandering position of a standing antenna is taken to stay within this many usual steps.
constexpr double wander_steps = 8;
/// Over that distance, a true track is no more than this many times as long as the straight line.
constexpr double max_detour = 1.2;

/// The pulses of several receive elements for one transmission.
struct Transmission {
  Vec3 phase_centre;  ///< Its height is left at 0, since a climb adds nothing to the resolution on the ground.
  std::int64_t pulses = 0;
};

std::vector<Transmission> transmissions_of(std::int64_t count,
                                           const std::function<imaging::Antennas(std::int64_t)>& antennas_of) {
  // With a transmitter that stays in one place, it is the receiver that makes the aperture.
  const bool transmitter_moves =
      antennas_of(0).tx != antennas_of(count / 2).tx || antennas_of(0).tx != antennas_of(count - 1).tx;
  std::vector<Transmission> all;
  imaging::Antennas first;
  for (std::int64_t number = 0; number < count; ++number) {
    const imaging::Antennas own = antennas_of(number);
    if (all.empty() || !transmitter_moves || own.tx != first.tx || own.rx == first.rx) {
      first = own;
      all.emplace_back();
    }
    Transmission& last = all.back();
    ++last.pulses;
    last.phase_centre =
        last.phase_centre + ((own.tx + own.rx) * 0.5 - last.phase_centre) * (1 / static_cast<double>(last.pulses));
  }
  for (Transmission& transmission : all) transmission.phase_centre.z = 0;
  return all;
}

/// Half of the values' sum comes from values up to this one.
double median_by_size(std::vector<double> values) {
  std::ranges::sort(values);
  double rest = std::reduce(values.begin(), values.end()) / 2;
  return *std::find_if(values.begin(), values.end() - 1, [&](double value) { return (rest -= value) <= 0; });
}

/// Returns the usual step from one transmission to the next, or 0 if the track is even.
double usual_step_if_uneven(std::span<const Transmission> track) {
  const auto step_m = [&](std::ptrdiff_t from, std::ptrdiff_t lag) {
    const std::ptrdiff_t to = from + lag >= 0 && from + lag < std::ssize(track) ? from + lag : from - lag;
    return length(track[to].phase_centre - track[from].phase_centre) / speed_lag;
  };
  // A gap lengthens the step on only one side of a transmission, and a turn shortens it on only one.
  std::vector<double> shorter_m;
  std::vector<double> longer_m;
  for (std::ptrdiff_t i = 0; i < std::ssize(track); ++i) {
    if (i >= speed_lag && i + speed_lag < std::ssize(track))
      shorter_m.push_back(std::min(step_m(i, -speed_lag), step_m(i, speed_lag)));
    longer_m.push_back(std::max(step_m(i, -speed_lag), step_m(i, speed_lag)));
  }
  double usual_m = median_by_size(shorter_m);
  // An antenna that stops at every step for a long time has no run of two steps.
  if (usual_m == 0) usual_m = median_by_size(longer_m);
  const auto is_slow = [](double own_m, double limit_m) { return own_m < limit_m; };
  return std::ranges::search_n(longer_m, speed_lag, slow_fraction * usual_m, is_slow).empty() ? 0 : usual_m;
}

/// Cuts a track into runs that stay within `radius_m` of their first position. Returns their starts, and the track's
/// end.
std::vector<std::size_t> runs_within(std::span<const Transmission> track, double radius_m) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < track.size(); ++i) {
    if (length(track[i].phase_centre - track[starts.back()].phase_centre) > radius_m) starts.push_back(i);
  }
  starts.push_back(track.size());
  return starts;
}

/// Noise in the positions of a standing antenna adds up to a length that it never went. Where a straight stretch has
/// that, its transmissions share each step of its true length.
void discount_wander(std::span<const Transmission> stretch, double usual_m, std::span<double> lengths_m) {
  const auto offset = [&](const Transmission& own) { return own.phase_centre - stretch[0].phase_centre; };
  const Vec3 farthest =
      offset(std::ranges::max(stretch, {}, [&](const Transmission& own) { return length(offset(own)); }));
  const double true_m = length(farthest) + max_steps * usual_m;
  if (length(farthest) < usual_m / 2 || std::reduce(lengths_m.begin(), lengths_m.end()) < max_detour * true_m) return;
  const auto step_of = [&](const Transmission& own) { return std::lround(dot(offset(own), unit(farthest)) / usual_m); };
  std::map<long, double> counts;
  for (const Transmission& own : stretch) ++counts[step_of(own)];
  std::ranges::transform(stretch, lengths_m.begin(),
                         [&](const Transmission& own) { return usual_m / counts[step_of(own)]; });
}

/// Returns each transmission's part of the track's length.
std::vector<double> lengths_of(std::span<const Transmission> track, double usual_m) {
  const std::vector<std::size_t> places = runs_within(track, usual_m / 2);
  std::vector<double> steps_m;
  for (std::size_t i = 0; i + 2 < places.size(); ++i)
    steps_m.push_back(length(track[places[i + 1]].phase_centre - track[places[i]].phase_centre));
  if (steps_m.empty()) return {};
  std::vector<double> sorted_m = steps_m;
  std::ranges::sort(sorted_m);
  // An antenna that stops for many transmissions at each step goes further in one than its speed shows.
  usual_m = std::max(usual_m, sorted_m[sorted_m.size() / 2]);
  const double max_step_m = max_steps * usual_m;
  const auto step_m = [&](std::size_t i) { return std::min(steps_m[std::min(i, steps_m.size() - 1)], max_step_m); };
  std::vector<double> lengths_m;
  for (std::size_t i = 0; i + 1 < places.size(); ++i) {
    const auto count = static_cast<double>(places[i + 1] - places[i]);
    lengths_m.resize(places[i + 1], (step_m(std::max<std::size_t>(i, 1) - 1) + step_m(i)) / 2 / count);
  }
  const std::vector<std::size_t> stretches = runs_within(track, wander_steps * usual_m);
  for (std::size_t i = 0; i + 1 < stretches.size(); ++i) {
    const std::size_t count = stretches[i + 1] - stretches[i];
    discount_wander(track.subspan(stretches[i], count), usual_m, std::span(lengths_m).subspan(stretches[i], count));
  }
  return lengths_m;
}

}  // namespace

std::vector<double> weights_by_distance(std::int64_t count,
                                        const std::function<imaging::Antennas(std::int64_t)>& antennas_of) {
  const std::vector<Transmission> track = transmissions_of(count, antennas_of);
  const double usual_m = std::ssize(track) > 2 * speed_lag ? usual_step_if_uneven(track) : 0;
  const std::vector<double> lengths_m = usual_m > 0 ? lengths_of(track, usual_m) : std::vector<double>();
  std::vector<double> weights;
  for (std::size_t i = 0; i < lengths_m.size(); ++i) weights.insert(weights.end(), track[i].pulses, lengths_m[i]);
  const double mean = std::reduce(weights.begin(), weights.end()) / static_cast<double>(count);
  for (double& weight : weights) weight /= mean;
  return weights;
}

}  // namespace wakeline::image
