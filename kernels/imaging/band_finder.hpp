#pragma once

#include <cmath>

#include "common/compute/team.hpp"
#include "kernels/imaging/compression.hpp"

namespace wakeline::imaging {

struct BandCuts {
  /// So many pulses show a band, or as many as fit the bytes.
  static constexpr std::size_t max_rows = 64;
  static constexpr std::size_t max_bytes = 32 << 20;
  /// The spectrum is averaged into at most so many cells. Fewer than the least cannot show an edge.
  static constexpr int max_cells = 512;
  static constexpr int min_cells = 32;
  /// A median over this fraction of the cells, on either side, takes out tones and keeps edges.
  static constexpr double median_reach = 1.0 / 64;
  /// An edge lies at this fraction of the top's height above the floor. It is low, so that a band that already has a
  /// taper keeps its width.
  static constexpr double edge_fraction = 1.0 / 16;
  /// It also lies this many deviations of the noise above the floor, which is the lowest cell and so below the mean.
  static constexpr double edge_deviations = 8;
  /// The top must be this many times as high as the edge. The fringes of a scene alone are seldom so deep and so wide.
  static constexpr double min_contrast = 2;
  /// A narrower band is taken for interference.
  static constexpr double min_width = 0.05;
};

/// Finds the band that compressed echoes fill. They are often oversampled, and a taper must span only that.
class BandFinder {
 public:
  explicit BandFinder(Backend backend) : powers_(backend, std::size_t{2} * BandCuts::max_cells), band_(backend, 1) {}

  /// Looks at a few of the listed rows of `samples`, a signal in time, and does not wait. The result is in the back
  /// end's memory, always at one address: the lowest and the highest frequency, in cycles a sample. It is the whole
  /// band if the echoes do not stand out from the noise.
  const std::array<double, 2>* find(const Signal& signal, const float* samples, std::span<const std::int64_t> rows,
                                    Stream& stream);

 private:
  std::array<int, 2> planned_shape_{};
  std::optional<Fft> transform_;
  Buffer<Complex> spectra_;
  Buffer<double> powers_;
  Buffer<std::array<double, 2>> band_;
};

struct PickRows {
  const float* samples;
  int length;
  bool is_real;
  std::array<std::int64_t, BandCuts::max_rows> rows;
  Complex* picked;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    picked[index] = finite_sample(samples, is_real, rows[index / length] * length + index % length);
  }
};

/// Averages the power of some spectra into cells, from −½ to ½ cycles a sample. It has a team for each cell.
struct MeanPowers {
  const Complex* spectra;
  int rows;
  int length;
  int cells;
  double* powers;

  WAKELINE_HOST_DEVICE int first_line(std::int64_t cell) const {
    return static_cast<int>((cell * length + cells - 1) / cells);
  }

  WAKELINE_HOST_DEVICE void operator()(int cell) const {
    const int first = first_line(cell);
    const int lines = first_line(cell + 1) - first;
    double sum = 0;
    Team::each(0, rows * lines, [&](int i) {
      sum += norm(widen(spectra[i / lines * length + (first + i % lines + length - length / 2) % length]));
    });
    Team::store(powers[cell], Team::sum(sum) / (rows * lines));
  }
};

/// Finds where the mean powers rise from their floor, with one team.
struct BandEdges {
  MeanPowers mean;
  bool is_real;
  double* medians;
  std::array<double, 2>* band;

  WAKELINE_HOST_DEVICE int reach() const { return static_cast<int>(std::ceil(BandCuts::median_reach * mean.cells)); }

  /// Returns the greatest of the powers near a cell that has at most half of them below it.
  WAKELINE_HOST_DEVICE double median_near(int cell) const {
    const int first = std::max(0, cell - reach());
    const int end = std::min(mean.cells, cell + reach() + 1);
    double median = 0;
    for (int i = first; i < end; ++i) {
      int lower = 0;
      for (int j = first; j < end; ++j) lower += mean.powers[j] < mean.powers[i] ? 1 : 0;
      if (lower <= (end - first) / 2) median = std::fmax(median, mean.powers[i]);
    }
    return median;
  }

  /// A cell starts half a line below its first frequency.
  WAKELINE_HOST_DEVICE double start_of(int cell) const {
    return 0.5 - static_cast<double>(mean.cells - cell) / mean.cells - (mean.length % 2 == 0 ? 0.5 / mean.length : 0);
  }

  WAKELINE_HOST_DEVICE std::array<double, 2> edges() const {
    const std::array whole{is_real ? 0 : -0.5, 0.5};
    if (mean.cells < BandCuts::min_cells) return whole;
    const int lowest = is_real ? mean.cells / 2 : 0;
    double floor = medians[lowest];
    double top = floor;
    for (int cell = lowest; cell < mean.cells; ++cell) {
      floor = std::fmin(floor, medians[cell]);
      top = std::fmax(top, medians[cell]);
    }
    const double deviation = floor / std::sqrt(static_cast<double>(mean.rows) * mean.length / mean.cells * reach());
    const double edge =
        floor + std::fmax(BandCuts::edge_fraction * (top - floor), BandCuts::edge_deviations * deviation);
    if (!(top > BandCuts::min_contrast * edge)) return whole;
    int first = lowest;
    int end = mean.cells;
    while (medians[first] <= edge) ++first;
    while (medians[end - 1] <= edge) --end;
    if ((first == lowest && end == mean.cells) || start_of(end) - start_of(first) < BandCuts::min_width) return whole;
    return {std::fmax(-0.5, start_of(first)), start_of(end)};
  }

  WAKELINE_HOST_DEVICE void operator()(int /*index*/) const {
    Team::each(0, mean.cells, [&](int cell) { medians[cell] = median_near(cell); });
    Team::store(*band, edges());
  }
};

}  // namespace wakeline::imaging
