#include "kernels/radar/intervals/slip.hpp"

#include <algorithm>
#include <cmath>

namespace wakeline::radar::intervals {
namespace {

constexpr std::int64_t block_samples = 64;
constexpr std::int64_t chunk_samples = 1024 * block_samples;

/// The running sum of the blocks' correlations at an offset. It takes the steps between samples, which sharpens FM's
/// broad peak and ignores a constant.
std::vector<double> cumulative_correlation(const Slip& range, int offset, ChannelReader& reader,
                                           const ClockShift& clock) {
  std::vector<double> sums{0};
  for (std::int64_t first = range.first; first < range.end; first += chunk_samples) {
    const std::int64_t count =
        std::min(chunk_samples, (range.end - first + block_samples - 1) / block_samples * block_samples);
    std::vector<Complex> reference(count + 1);
    std::vector<Complex> surveillance(count + 1);
    reader.reference(first, reference);
    reader.surveillance(clock, first, offset, surveillance);
    for (std::int64_t start = 0; start < count; start += block_samples) {
      DoubleComplex sum{};
      for (std::int64_t n = start; n < start + block_samples; ++n)
        sum = multiply_add(widen(surveillance[n + 1] - surveillance[n]), conj(widen(reference[n + 1] - reference[n])),
                           sum);
      sums.push_back(sums.back() + std::sqrt(norm(sum)));
    }
  }
  return sums;
}

}  // namespace

std::optional<Slip> locate_slip(const Slip& suspected, ChannelReader& reader, const ClockShift& clock) {
  const std::vector<double> before = cumulative_correlation(suspected, suspected.from, reader, clock);
  const std::vector<double> after = cumulative_correlation(suspected, suspected.to, reader, clock);
  // What the surveillance channel has lost matches at neither offset.
  const std::int64_t lost = std::max(0, suspected.from - suspected.to) / block_samples;
  const std::int64_t blocks = std::ssize(before) - 1;
  const auto score = [&](std::int64_t cut) {
    return before[std::max<std::int64_t>(cut - lost, 0)] + after.back() - after[std::min(cut, blocks)];
  };
  std::int64_t best = 0;
  for (std::int64_t cut = 1; cut <= blocks + lost; ++cut) best = score(cut) > score(best) ? cut : best;
  if (best == blocks + lost) return std::nullopt;
  const auto position = [&](std::int64_t cut) {
    return suspected.first + std::max<std::int64_t>(cut, 0) * block_samples;
  };
  // At the range's start the score cannot see the lost samples, and at its end they may reach past it.
  const std::int64_t end = std::max(best, lost);
  return Slip{std::min(position(best - lost - 1), suspected.end), position(end == 0 ? 0 : end + 1), suspected.from,
              suspected.to};
}

}  // namespace wakeline::radar::intervals
