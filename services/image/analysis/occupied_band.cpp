#include "services/image/analysis/occupied_band.hpp"

#include <numeric>

#include "kernels/imaging/band_finder.hpp"

namespace wakeline::image {

std::optional<std::array<double, 2>> find_occupied_band(const imaging::Signal& signal, std::span<const float> samples) {
  std::vector<std::int64_t> rows(samples.size_bytes() / row_bytes(signal));
  std::iota(rows.begin(), rows.end(), 0);
  Stream host(Backend::cpu);
  imaging::BandFinder finder(Backend::cpu);
  const std::array band = *finder.find(signal, samples.data(), rows, host);
  const bool is_whole = band == imaging::Signal{signal.domain}.band();
  return is_whole ? std::nullopt : std::optional(band);
}

}  // namespace wakeline::image
