#include "services/image/analysis/occupied_band.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace wakeline::image {
namespace {

struct BandCuts {
  /// The spectrum is averaged into at most so many cells. Fewer than the least cannot show an edge.
  std::size_t max_cells = 512;
  std::size_t min_cells = 32;
  /// A median over this fraction of the cells, on either side, takes out tones and keeps edges.
  double median_reach = 1.0 / 64;
  /// An edge lies at this fraction of the top's height above the floor. It is low, so that a band that already has a
  /// taper keeps its width.
  double edge_fraction = 1.0 / 16;
  /// It also lies this many deviations of the noise above the floor, which is the lowest cell and so below the mean.
  double edge_deviations = 8;
  /// The top must be this many times as high as the edge. The fringes of a scene alone are seldom so deep and so wide.
  double min_contrast = 2;
  /// A narrower band is taken for interference.
  double min_width = 0.05;
};
constexpr BandCuts band_cuts;

/// Returns the mean power in so many cells, from −½ to ½ cycles a sample.
std::vector<double> mean_spectrum(const imaging::Signal& signal, std::span<const float> samples, std::size_t cells) {
  const std::size_t size = signal.samples;
  const std::size_t parts = row_bytes(signal) / sizeof(float) / size;
  const Buffer<Complex> row(Memory::host, size);
  const Buffer<Complex> spectrum(Memory::host, size);
  const HostFft transform(signal.samples);
  std::vector<double> powers(cells);
  std::vector<double> counts(cells);
  for (; !samples.empty(); samples = samples.subspan(parts * size)) {
    for (std::size_t i = 0; i < size; ++i) {
      const Complex value{samples[parts * i], parts == 2 ? samples[2 * i + 1] : 0};
      row.data()[i] = std::isfinite(value.re + value.im) ? value : Complex{};
    }
    transform(row.data(), spectrum.data());
    for (std::size_t bin = 0; bin < size; ++bin) {
      const std::size_t cell = (bin + size / 2) % size * cells / size;
      powers[cell] += norm(widen(spectrum.data()[bin]));
      ++counts[cell];
    }
  }
  std::ranges::transform(powers, counts, powers.begin(), std::divides());
  return powers;
}

std::vector<double> running_median(const std::vector<double>& values, std::ptrdiff_t reach) {
  std::vector<double> medians;
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    std::vector<double> near(values.begin() + std::max<std::ptrdiff_t>(0, i - reach),
                             values.begin() + std::min(std::ssize(values), i + reach + 1));
    const auto median = near.begin() + std::ssize(near) / 2;
    std::ranges::nth_element(near, median);
    medians.push_back(*median);
  }
  return medians;
}

}  // namespace

std::optional<std::array<double, 2>> find_occupied_band(const imaging::Signal& signal, std::span<const float> samples) {
  const std::size_t cells = std::min<std::size_t>(signal.samples, band_cuts.max_cells);
  if (cells < band_cuts.min_cells) return std::nullopt;
  const auto count = static_cast<double>(cells);
  const double reach = std::ceil(band_cuts.median_reach * count);
  const std::vector<double> all = running_median(mean_spectrum(signal, samples, cells), std::lround(reach));
  const std::span powers = std::span(all).subspan(signal.domain == imaging::Domain::real_time ? cells / 2 : 0);
  const auto [floor, top] = std::ranges::minmax(powers);
  const double rows = static_cast<double>(samples.size_bytes()) / static_cast<double>(row_bytes(signal));
  const double deviation = floor / std::sqrt(rows * signal.samples / count * reach);
  const double edge = floor + std::max(band_cuts.edge_fraction * (top - floor), band_cuts.edge_deviations * deviation);
  if (!(top > band_cuts.min_contrast * edge)) return std::nullopt;
  const auto is_filled = [&](double power) { return power > edge; };
  const auto first = std::ranges::find_if(powers, is_filled);
  const auto end = std::ranges::find_if(std::views::reverse(powers), is_filled).base();
  // A cell starts half a line below its first frequency.
  const double offset = signal.samples % 2 == 0 ? 0.5 / signal.samples : 0;
  const auto frequency = [&](auto cell) { return 0.5 - static_cast<double>(powers.end() - cell) / count - offset; };
  if ((first == powers.begin() && end == powers.end()) || frequency(end) - frequency(first) < band_cuts.min_width)
    return std::nullopt;
  return std::array{std::max(-0.5, frequency(first)), frequency(end)};
}

}  // namespace wakeline::image
