#include "kernels/radar/offset.hpp"

#include <algorithm>
#include <bit>

namespace wakeline::radar {
namespace {

constexpr int most_probes = 4;

/// Lags on either side of the peak in which echoes are compared, and from which the noise is judged at least.
constexpr int echo_lags = 256;

/// The strongest of a million lags of noise passes this ratio to their mean once in 10¹¹ tries.
constexpr float significant = 40;

/// The lags are circular, so that those a little outside the searched range can be looked at.
struct Correlation {
  std::span<const Complex> lags;

  float power(int lag) const { return norm(lags[lag & (lags.size() - 1)]); }

  double sum(int first, int end) const {
    double total = 0;
    for (int lag = first; lag < end; ++lag) total += power(lag);
    return total;
  }
};

/// The direct signal's own correlation is symmetric, so any excess on one side is from echoes.
bool echoes_come_early(const Correlation& plain, int peak) {
  int lobe = 3;
  while (lobe < echo_lags && std::min(plain.power(peak - lobe), plain.power(peak + lobe)) > 0.01 * plain.power(peak))
    ++lobe;
  const double noise = plain.sum(peak + echo_lags, peak + 5 * echo_lags) / (4 * echo_lags);
  double early = 0;
  double late = 0;
  for (int lag = lobe; lag < echo_lags; ++lag) {
    const double before = plain.power(peak - lag);
    const double after = plain.power(peak + lag);
    if (before > 4 * after + significant / 2 * noise) early += before;
    if (after > 4 * before + significant / 2 * noise) late += after;
  }
  return early > 4 * late && early > 1e-4 * plain.power(peak);
}

}  // namespace

OffsetFinder::OffsetFinder(Backend backend, int max_offset, int span)
    : max_offset_(max_offset),
      size_(static_cast<int>(std::bit_ceil(std::max(4U * max_offset, 32768U)))),
      length_(std::min(span, size_ - 2 * max_offset)),
      probes_(std::min(most_probes, (span + length_ - 1) / length_)),
      samples_(backend, std::size_t{2} * probes_ * size_),
      correlations_(backend, std::size_t{2} * size_),
      host_correlations_(staging_memory(backend), correlations_.size()),
      energies_(backend, 1),
      meter_(backend, probes_ * size_),
      forward_(backend, size_, 2 * probes_, Fft::Along::rows),
      inverse_(backend, size_, 2, Fft::Along::rows) {}

std::span<Complex> OffsetFinder::reference(int probe) {
  return samples_.span().subspan(std::size_t{1} * probe * size_, length_);
}

std::span<Complex> OffsetFinder::surveillance(int probe) {
  return samples_.span().subspan(std::size_t{1} * (probes_ + probe) * size_, length_ + 2 * max_offset_);
}

OffsetEstimate OffsetFinder::find(std::optional<int> current, Stream& stream) {
  for (int probe = 0; probe < probes_; ++probe) {
    for (const auto filled : {reference(probe), surveillance(probe)}) {
      stream.zero(filled.data() + filled.size(), (size_ - filled.size()) * sizeof(Complex));
    }
  }
  meter_.measure(reference(0).data(), surveillance(0).data(), energies_.data(), stream);
  forward_(samples_.data(), stream);
  stream.run(CrossSpectrumStep{size_, probes_, samples_.data(), energies_.data(), correlations_.data()});
  inverse_(correlations_.data(), stream);
  stream.copy(host_correlations_.data(), correlations_.data(), correlations_.span().size_bytes());
  stream.wait();

  const Correlation whitened{host_correlations_.span().first(size_)};
  int peak = max_offset_;
  for (int lag = 0; lag <= 2 * max_offset_; ++lag) {
    if (whitened.power(lag) > whitened.power(peak)) peak = lag;
  }
  // The noise is judged near the peak, because a short signal leaves the far lags empty.
  const double noise = (whitened.sum(peak - 2 * echo_lags, peak - 8) + whitened.sum(peak + 9, peak + 2 * echo_lags)) /
                       (4 * echo_lags - 17);
  if (!(whitened.power(peak) > significant * noise)) return {};
  const float held = current ? whitened.power(*current + max_offset_) / whitened.power(peak) : 0;
  return {held > 0.7 ? current : peak - max_offset_, echoes_come_early({host_correlations_.span().last(size_)}, peak),
          held < 0.2};
}

void run_on_cpu(const CrossSpectrumStep& step) {
#pragma omp parallel for
  for (int bin = 0; bin < step.size; ++bin) step(bin);
}

}  // namespace wakeline::radar
