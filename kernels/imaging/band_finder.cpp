#include "kernels/imaging/band_finder.hpp"

#include <algorithm>

#include "common/compute/each.hpp"

namespace wakeline::imaging {

const std::array<double, 2>* BandFinder::find(const Signal& signal, const float* samples,
                                              std::span<const std::int64_t> rows, Stream& stream) {
  const std::size_t count = std::min({rows.size(), BandCuts::max_rows, BandCuts::max_bytes / row_bytes(signal)});
  const std::array shape{static_cast<int>(count), signal.samples};
  if (!transform_ || shape != planned_shape_)
    transform_.emplace(stream.backend(), shape[1], shape[0], Fft::Along::rows);
  planned_shape_ = shape;

  Complex* const spectra = spectra_.at_least(working_memory(stream.backend()), count * signal.samples);
  PickRows pick{samples, signal.samples, signal.domain == Domain::real_time, {}, spectra};
  for (std::size_t i = 0; i < count; ++i) pick.rows[i] = rows[(2 * i + 1) * rows.size() / (2 * count)];
  stream.run(Each<PickRows>{pick, shape[0] * shape[1]});
  (*transform_)(spectra, stream);
  const MeanPowers mean{spectra, shape[0], shape[1], std::min(signal.samples, BandCuts::max_cells), powers_.data()};
  stream.run(Teams<MeanPowers>{mean, mean.cells});
  stream.run(Teams<BandEdges>{{mean, pick.is_real, powers_.data() + mean.cells, band_.data()}, 1});
  return band_.data();
}

}  // namespace wakeline::imaging
