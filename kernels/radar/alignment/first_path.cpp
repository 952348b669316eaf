#include "kernels/radar/alignment/first_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/radar/alignment/onset.hpp"

namespace wakeline::radar {
namespace {

/// The fit looks at points half a resolution apart, from four resolutions before the peak to eight after it.
constexpr int points_before = 8;
constexpr int fitted_points = 25;
constexpr std::size_t max_fitted_paths = 5;
constexpr std::size_t max_simple_paths = 3;

/// Two paths that are nearer than this many resolutions cannot be told from one path behind a crooked filter.
constexpr double min_separation = 0.35;

/// Within two resolutions there are nine points, and a path of gain 1 has this energy in them.
constexpr double near_points = 9;
constexpr double path_energy = 3;

struct FittedPath {
  double lag;
  Phasor gain;
};

using Paths = std::vector<FittedPath>;
using Points = std::array<Phasor, fitted_points>;

/// Fits copies of the kernel to the response, by the method of Levenberg and Marquardt.
class PathFit {
 public:
  PathFit(const DelayProfile& profile, int peak)
      : profile_(profile), first_(peak - points_before * profile.resolution / 2) {
    for (int i = 0; i < fitted_points; ++i) measured_[i] = profile.response.at(lag(i));
  }

  double lag(int point) const { return first_ + point * profile_.resolution / 2; }

  Points residual(const Paths& paths) const {
    Points left = measured_;
    for (const FittedPath& path : paths) {
      for (int i = 0; i < fitted_points; ++i) left[i] -= path.gain * profile_.kernel.at(lag(i) - path.lag);
    }
    return left;
  }

  /// The residual's energy within some resolutions of a lag.
  double misfit(const Paths& paths, double around = 0, double resolutions = 1e9) const {
    double energy = 0;
    for (int i = 0; const Phasor& left : residual(paths))
      energy += std::abs(lag(i++) - around) <= resolutions * profile_.resolution ? std::norm(left) : 0;
    return energy;
  }

  Paths refined(Paths paths) const {
    constexpr int max_steps = 25;
    double damping = 1e-3;
    double current = misfit(paths);
    for (int step = 0; step < max_steps && damping < 1e3; ++step) {
      Paths moved = stepped(paths, damping);
      const double next = misfit(moved);
      damping *= next < current ? 0.2 : 10;
      if (!(next < current)) continue;
      paths = std::move(moved);
      if (std::exchange(current, next) < 1.001 * next) break;
    }
    return paths;
  }

 private:
  Paths stepped(Paths paths, double damping) const {
    const double nudge = 0.01 * profile_.resolution;
    std::vector<Points> slopes(3 * paths.size());
    for (std::size_t p = 0; p < paths.size(); ++p) {
      for (int i = 0; i < fitted_points; ++i) {
        const double distance = lag(i) - paths[p].lag;
        slopes[3 * p][i] = profile_.kernel.at(distance);
        slopes[3 * p + 1][i] = slopes[3 * p][i] * Phasor(0, 1);
        slopes[3 * p + 2][i] = paths[p].gain * (profile_.kernel.at(distance - nudge) - slopes[3 * p][i]) / nudge;
      }
    }
    const auto real_product = [](const Points& a, const Points& b) {
      double sum = 0;
      for (int i = 0; i < fitted_points; ++i) sum += a[i].real() * b[i].real() + a[i].imag() * b[i].imag();
      return sum;
    };
    const Points left = residual(paths);
    std::vector<Phasor> matrix;
    std::vector<Phasor> right;
    for (const Points& row : slopes) {
      for (const Points& column : slopes) matrix.emplace_back(real_product(row, column));
      right.emplace_back(real_product(row, left));
    }
    const std::vector<Phasor> change = solve_hermitian(matrix, right, damping);
    for (std::size_t p = 0; p < paths.size(); ++p) {
      paths[p].gain += Phasor(change[3 * p].real(), change[3 * p + 1].real());
      paths[p].lag += std::clamp(change[3 * p + 2].real(), -profile_.resolution, profile_.resolution);
    }
    return paths;
  }

  const DelayProfile& profile_;
  double first_;
  Points measured_;
};

/// The energy near a path that no filter of linear phase can make, since the response of those is symmetric.
double asymmetry(const DelayProfile& profile, const FittedPath& path) {
  const Phasor turn = std::polar(1.0, -std::arg(path.gain));
  double energy = 0;
  for (int point = 1; point <= 4; ++point) {
    const double distance = point * profile.resolution / 2;
    energy += std::norm(profile.response.at(path.lag + distance) * turn -
                        std::conj(profile.response.at(path.lag - distance) * turn)) /
              2;
  }
  return energy;
}

bool are_distinct(const Paths& paths, double resolution) {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (!(std::abs(paths[i].lag - paths[j].lag) > min_separation * resolution)) return false;
    }
  }
  return true;
}

/// Adds paths where most is left, for as long as each explains a good part of that.
Paths with_further_paths(const PathFit& fit, Paths paths, double resolution, double explained_misfit) {
  while (paths.size() < max_fitted_paths && fit.misfit(paths) > explained_misfit) {
    const Points left = fit.residual(paths);
    const auto* const worst = std::ranges::max_element(left, {}, [](const Phasor& value) { return std::norm(value); });
    Paths more = paths;
    more.push_back({fit.lag(static_cast<int>(worst - left.data())), *worst});
    more = fit.refined(more);
    if (!are_distinct(more, resolution) || !(fit.misfit(more) < 0.75 * fit.misfit(paths))) break;
    paths = more;
  }
  return paths;
}

/// A precursor counts only if the fit is far better than it is strong, and no path mirrors it as a filter's lobe would.
/// Within the strongest path's main lobe it may be 22 dB weaker, and before that 25 dB.
bool is_certain_precursor(const PathFit& fit, const Paths& paths, const FittedPath& path, const FittedPath& strongest,
                          double resolution) {
  const bool is_resolved = strongest.lag - path.lag > 1.5 * resolution;
  const Phasor relative = path.gain / strongest.gain;
  const auto mirrors = [&](const FittedPath& other) {
    return std::abs(other.lag + path.lag - 2 * strongest.lag) < 0.4 * resolution &&
           std::abs(other.gain / strongest.gain - std::conj(relative)) < 0.6 * std::abs(relative);
  };
  return std::abs(relative) > (is_resolved ? 0.056 : 0.08) && std::ranges::none_of(paths, mirrors) &&
         fit.misfit(paths, path.lag, 2) < (is_resolved ? 0.02 : 0.003) * path_energy * std::norm(path.gain);
}

struct PeakShape {
  bool is_simple = false;     ///< A few paths explain all of the response.
  bool is_clear = false;      ///< Nothing is left over near the first of them, and it has no near neighbour.
  bool is_symmetric = false;  ///< One path behind a filter of linear phase explains it.
};

FirstPath first_fitted_path(const DelayProfile& profile, int peak, PeakShape& shape) {
  // Interpolation and Welch's segments leave this fraction of a path's energy.
  constexpr double model_error = 1e-5;
  // A hidden path is taken to be 20 dB down. In resolutions, the variance is then this times the amplitude of the
  // misfit.
  constexpr double hidden_variance = 0.1;
  const PathFit fit(profile, peak);
  Paths paths = fit.refined({{static_cast<double>(peak), profile.response.at(peak)}});
  const FittedPath single = paths[0];
  const double floor = 2 * profile.noise + model_error * std::norm(single.gain);
  const auto with_sigma = [&](const FittedPath& path) {
    const double unexplained =
        std::max(0.0, fit.misfit(paths, path.lag, 2) - near_points * floor) / path_energy / std::norm(path.gain);
    shape.is_simple = paths.size() <= max_simple_paths && fit.misfit(paths, path.lag, 4) < fitted_points * floor;
    shape.is_clear = shape.is_simple && unexplained == 0;
    // A hidden path moves the peak in proportion to its distance, but changes the shape only with the square of that.
    const double variance =
        0.7 * profile.noise / std::norm(path.gain) + unexplained + hidden_variance * std::sqrt(unexplained);
    return FirstPath{path.lag, profile.resolution * std::sqrt(variance), std::abs(path.gain),
                     paths.size() == 1 && unexplained == 0};
  };
  shape.is_symmetric = asymmetry(profile, single) < std::max(4 * floor, 0.05 * fit.misfit(paths, single.lag, 2));
  if (shape.is_symmetric) return with_sigma(single);

  paths = with_further_paths(fit, paths, profile.resolution, fitted_points * floor);
  const auto strength = [&](const FittedPath& path) {
    return std::abs(path.lag - single.lag) < profile.resolution ? std::norm(path.gain) : 0;
  };
  const FittedPath strongest = std::ranges::max(paths, {}, strength);
  if (strength(strongest) == 0) return with_sigma(single);
  FittedPath first = strongest;
  for (const FittedPath& path : paths) {
    if (path.lag < first.lag && path.lag > fit.lag(1) &&
        is_certain_precursor(fit, paths, path, strongest, profile.resolution))
      first = path;
  }
  FirstPath found = with_sigma(first);
  // A near neighbour may stand for several, of which the nearest is merged with the first path.
  constexpr double merged_resolutions = 0.15;
  for (const FittedPath& path : paths) {
    const double distance = std::abs(path.lag - first.lag);
    if (distance == 0 || distance >= 1.5 * profile.resolution) continue;
    shape.is_clear = false;
    found.sigma = std::hypot(found.sigma,
                             merged_resolutions * profile.resolution * std::min(1.0, std::abs(path.gain / first.gain)));
  }
  return found;
}

}  // namespace

FirstPath first_path_near(const DelayProfile& profile, int peak) {
  constexpr double min_plausibility = 0.05;
  // A hidden direct signal that leaves the peak symmetric is within three times this many resolutions of it.
  constexpr double max_symmetric_sigma = 0.125;
  PeakShape shape;
  FirstPath path = first_fitted_path(profile, peak, shape);
  if (shape.is_simple && path.is_alone) return path;
  const OnsetPosterior onset(profile, peak);
  if (onset.plausibility(path.lag) < min_plausibility) {
    const double lag = onset.likeliest();
    path = {lag, std::hypot(onset.spread_about(lag), 0.05 * profile.resolution),
            std::abs(profile.response.at(lag - profile.resolution)) * 2, false};
  } else if (!shape.is_simple) {
    path.sigma = std::max(path.sigma, std::min(onset.spread_about(path.lag), onset.spread_about(onset.likeliest())));
  }
  if (shape.is_clear) return path;
  const double hidden = onset.hidden_spread_about(path.lag);
  path.sigma =
      std::hypot(path.sigma, shape.is_symmetric ? std::min(hidden, max_symmetric_sigma * profile.resolution) : hidden);
  return path;
}

}  // namespace wakeline::radar
