#include "kernels/imaging/autofocus/contrast.hpp"

#include <Eigen/Core>
#include <numeric>

namespace wakeline::imaging {
namespace {

struct ContrastCuts {
  /// Powers are averaged over blocks of these sides. Small ones see a fine texture, and large ones see through a blur.
  std::array<int, 2> block_sides{2, 8};
  /// These fractions of the chip's mean power and of all chips' are added to each block's, so that the nulls of speckle
  /// and the side lobes on empty ground count for little.
  double own_floor = 0.1;
  double common_floor = 0.01;
  /// The error is a cubic spline with so many intervals for each aperture. The coarse ones find the way for the fine.
  std::array<int, 4> intervals{2, 4, 8, 16};
  int max_steps = 20;
  /// No step of the search changes the spline by more than this, and it ends with one that is shorter than that.
  double max_step_rad = 2;
  double min_step_rad = 0.01;
  /// The chips are sorted into so many bands of range, which go to two halves by turns.
  std::size_t range_bands = 4;
  /// The chips that an error was not fitted to must gain by so many standard errors, in either half or in both.
  double min_deviations = 4.5;
  /// An estimate that bright points have given needs only so many from the chips.
  double min_confirming_deviations = 3;
  /// The second half is not tried if the first gains less than this, which saves time on good data.
  double min_hopeful_deviations = 1;
};
constexpr ContrastCuts contrast_cuts;

using Eigen::MatrixXd;
using Eigen::VectorXd;
using ChipList = std::vector<const ImageChip*>;
constexpr int chip_side = ImageChip::side;
constexpr int chip_pixels = chip_side * chip_side;

ImageChip::Pixels sum_of(const ImageChip& chip, std::span<const Complex> corrections) {
  ImageChip::Pixels image{};
  for (std::size_t part = 0; part < chip.parts.size(); ++part) {
    const Complex correction = corrections[chip.first + part];
    for (int i = 0; i < chip_pixels; ++i) image[i] = image[i] + chip.parts[part][i] * correction;
  }
  return image;
}

double mean_power(const ImageChip::Pixels& image) {
  double sum = 0;
  for (const Complex& pixel : image) sum += norm(widen(pixel));
  return sum / chip_pixels;
}

/// Returns the logarithm of the blocks' mean power over their geometric mean. `weights` gets its slope by each pixel's
/// power.
double contrast_of(const ImageChip::Pixels& image, double common_floor, std::array<double, chip_pixels>& weights) {
  const double mean = mean_power(image);
  const double floor = contrast_cuts.own_floor * mean + common_floor;
  double contrast = 0;
  double slope_by_mean = 0;
  weights = {};
  for (const int side : contrast_cuts.block_sides) {
    const int across = chip_side / side;
    const auto block_of = [&](int pixel) { return pixel / chip_side / side * across + pixel % chip_side / side; };
    std::vector<double> blocks(static_cast<std::size_t>(across) * across, floor);
    for (int i = 0; i < chip_pixels; ++i) blocks[block_of(i)] += norm(widen(image[i])) / (side * side);
    for (const double power : blocks) {
      contrast += std::log((mean + floor) / power) / (across * across);
      slope_by_mean +=
          ((1 + contrast_cuts.own_floor) / (mean + floor) - contrast_cuts.own_floor / power) / (across * across);
    }
    for (int i = 0; i < chip_pixels; ++i) weights[i] -= 1 / (blocks[block_of(i)] * chip_pixels);
  }
  for (double& weight : weights) weight += slope_by_mean / chip_pixels;
  return contrast;
}

class ContrastSearch {
 public:
  ContrastSearch(const ChipSet& set, std::function<void()> still_working)
      : set_(set),
        still_working_(std::move(still_working)),
        subapertures_((set.pulses - 1) / set.subaperture_pulses() + 1) {
    const std::vector<Complex> none(subapertures_, {1, 0});
    for (const ImageChip& chip : set.chips)
      floor_ += contrast_cuts.common_floor * mean_power(sum_of(chip, none)) / static_cast<double>(set.chips.size());
  }

  /// Returns the error of each pulse.
  VectorXd fit(const ChipList& chips) const {
    VectorXd error_rad = no_error();
    for (const int intervals : contrast_cuts.intervals) {
      const MatrixXd splines = splines_of(intervals);
      error_rad += splines * climb(chips, subaperture_means(error_rad), subaperture_means(splines));
    }
    return error_rad;
  }

  /// Returns the contrast within each chip, without the error.
  VectorXd contrasts(const ChipList& chips, const VectorXd& error_rad) const {
    return measure(chips, subaperture_means(error_rad)).contrasts;
  }

  VectorXd no_error() const { return VectorXd::Zero(static_cast<Eigen::Index>(set_.pulses)); }

 private:
  struct Measured {
    VectorXd contrasts;  ///< The contrast within each chip.
    double total;        ///< Their sum, and the contrast among the chips, which outlasts a blur wider than they are.
    VectorXd slopes;     ///< The slope of the total by each subaperture's error.
  };

  Measured measure(const ChipList& chips, const VectorXd& phases_rad) const {
    const std::vector<Complex> corrections = corrections_of({phases_rad.data(), subapertures_});
    const auto count = std::ssize(chips);
    std::vector<ImageChip::Pixels> images(count);
    Eigen::ArrayXd powers(count);
#pragma omp parallel for
    for (Eigen::Index own = 0; own < count; ++own)
      powers[own] = mean_power(images[own] = sum_of(*chips[own], corrections)) + floor_;
    const double weight = contrast_cuts.block_sides.size();
    const double among = weight * (powers.mean() / powers).log().sum();
    const Eigen::ArrayXd among_slopes = weight * (1 / powers.mean() - 1 / powers) / chip_pixels;
    VectorXd contrasts(count);
    MatrixXd slopes = MatrixXd::Zero(phases_rad.size(), count);
#pragma omp parallel for
    for (Eigen::Index own = 0; own < count; ++own) {
      const ImageChip& chip = *chips[own];
      ImageChip::Pixels& image = images[own];
      std::array<double, chip_pixels> weights{};
      contrasts[own] = contrast_of(image, floor_, weights);
      for (int i = 0; i < chip_pixels; ++i) image[i] = narrow(conj(widen(image[i])) * (weights[i] + among_slopes[own]));
      for (std::size_t part = 0; part < chip.parts.size(); ++part) {
        // Each column has its own sum, so that the loop is one over vectors.
        std::array<Complex, chip_side> sums{};
        for (int row = 0; row < chip_pixels; row += chip_side) {
          for (int i = 0; i < chip_side; ++i) sums[i] = sums[i] + chip.parts[part][row + i] * image[row + i];
        }
        const Complex sum = std::accumulate(sums.begin(), sums.end(), Complex{});
        slopes(static_cast<Eigen::Index>(chip.first + part), own) = 2 * (sum * corrections[chip.first + part]).im;
      }
    }
    still_working_();
    return {contrasts, contrasts.sum() + among, slopes.rowwise().sum()};
  }

  /// Returns the amounts of the shapes that give the most contrast when added to the start, by the BFGS method.
  VectorXd climb(const ChipList& chips, const VectorXd& start_rad, const MatrixXd& shapes) const {
    const auto measure_at = [&](const VectorXd& amounts) {
      const Measured measured = measure(chips, start_rad + shapes * amounts);
      return std::pair<double, VectorXd>(measured.total, shapes.transpose() * measured.slopes);
    };
    VectorXd amounts = VectorXd::Zero(shapes.cols());
    auto [contrast, slopes] = measure_at(amounts);
    MatrixXd inverse = MatrixXd::Identity(shapes.cols(), shapes.cols()) / (slopes.lpNorm<Eigen::Infinity>() + 1e-300);
    VectorXd step = inverse * slopes;
    for (int tried = 0; tried < contrast_cuts.max_steps; ++tried) {
      const double size_rad = step.lpNorm<Eigen::Infinity>();
      if (!(size_rad > contrast_cuts.min_step_rad)) break;
      step *= std::min(1.0, contrast_cuts.max_step_rad / size_rad);
      const auto [next_contrast, next_slopes] = measure_at(amounts + step);
      if (!(next_contrast > contrast)) {
        step /= 3;
        continue;
      }
      const VectorXd fall = slopes - next_slopes;
      if (const double curvature = step.dot(fall); curvature > 0) {
        const VectorXd bent = inverse * fall / curvature;
        inverse += (step * ((1 + fall.dot(bent)) / curvature) - bent) * step.transpose() - step * bent.transpose();
      }
      amounts += step;
      contrast = next_contrast;
      slopes = next_slopes;
      step = inverse * slopes;
    }
    return amounts;
  }

  /// Returns cubic B-splines on even knots, as [pulse][spline].
  MatrixXd splines_of(int intervals_per_aperture) const {
    const auto pulses = static_cast<Eigen::Index>(set_.pulses);
    const auto intervals = static_cast<Eigen::Index>(intervals_per_aperture * set_.pulses / set_.aperture_pulses);
    return MatrixXd::NullaryExpr(pulses, intervals + 3, [&](Eigen::Index pulse, Eigen::Index spline) {
      const double x = std::abs(static_cast<double>((2 * pulse + 1) * intervals) / static_cast<double>(2 * pulses) -
                                static_cast<double>(spline - 1));
      const auto cube = [](double value) { return value > 0 ? value * value * value : 0; };
      return (cube(2 - x) - 4 * cube(1 - x)) / 6;
    });
  }

  MatrixXd subaperture_means(const MatrixXd& by_pulse) const {
    const auto length = static_cast<Eigen::Index>(set_.subaperture_pulses());
    MatrixXd means(subapertures_, by_pulse.cols());
    for (Eigen::Index i = 0; i < means.rows(); ++i)
      means.row(i) = by_pulse.middleRows(i * length, std::min(length, by_pulse.rows() - i * length)).colwise().mean();
    return means;
  }

  const ChipSet& set_;
  std::function<void()> still_working_;
  std::size_t subapertures_;
  double floor_ = 1e-300;
};

ChipList list_of(const ChipSet& set) {
  ChipList chips(set.chips.size());
  std::ranges::transform(set.chips, chips.begin(), [](const ImageChip& chip) { return &chip; });
  return chips;
}

/// Returns by how many standard errors the mean is above 0.
double deviations_of(const VectorXd& gains) {
  const auto count = static_cast<double>(gains.size());
  return gains.mean() / std::sqrt((gains.array() - gains.mean()).square().sum() / (count * (count - 1)));
}

}  // namespace

std::vector<double> maximise_contrast(const ChipSet& set, const std::function<void()>& still_working) {
  const VectorXd error_rad = ContrastSearch(set, still_working).fit(list_of(set));
  return {error_rad.begin(), error_rad.end()};
}

std::vector<double> contrasts_of(const ChipSet& set) {
  if (set.chips.empty()) return {};
  const ContrastSearch search(set, [] {});
  const VectorXd contrasts = search.contrasts(list_of(set), search.no_error());
  return {contrasts.begin(), contrasts.end()};
}

bool have_risen(const std::vector<double>& before, const std::vector<double>& after) {
  if (after.size() < ChipSet::min_chips || after.size() != before.size()) return false;
  const VectorXd gains =
      VectorXd::Map(after.data(), std::ssize(after)) - VectorXd::Map(before.data(), std::ssize(after));
  return deviations_of(gains) > contrast_cuts.min_confirming_deviations;
}

bool has_common_error(const ChipSet& set, const std::function<void()>& still_working) {
  ChipList chips = list_of(set);
  if (chips.size() < ChipSet::min_chips) return false;
  // An error blurs across the range, so one reflector shows only in chips of one band.
  std::ranges::stable_sort(chips, {}, &ImageChip::range_m);
  std::array<ChipList, 2> halves;
  for (std::size_t i = 0; i < chips.size(); ++i)
    halves[contrast_cuts.range_bands * i / chips.size() % 2].push_back(chips[i]);
  const ContrastSearch search(set, still_working);
  std::array<VectorXd, 2> gains;
  for (const int half : {0, 1}) {
    gains[half] = search.contrasts(halves[half], search.fit(halves[1 - half])) -
                  search.contrasts(halves[half], search.no_error());
    const double deviations = deviations_of(gains[half]);
    if (deviations > contrast_cuts.min_deviations) return true;
    if (!(deviations > contrast_cuts.min_hopeful_deviations)) return false;
  }
  VectorXd all(gains[0].size() + gains[1].size());
  all << gains[0], gains[1];
  return deviations_of(all) > contrast_cuts.min_deviations;
}

}  // namespace wakeline::imaging
