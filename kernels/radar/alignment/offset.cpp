#include "kernels/radar/alignment/offset.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/radar/alignment/condition.hpp"

namespace wakeline::radar {
namespace {

constexpr int max_probes = 4;

/// Echoes are compared within this many lags on either side of the peak. The noise is judged over a few times as many.
constexpr int echo_lags = 256;

/// The strongest of a million lags of noise passes this ratio to their mean once in 10¹¹ tries.
constexpr float significant = 40;

/// The current offset is on a peak while it has this fraction of the highest power within `peak_lags`. Under the second
/// fraction it is off the peak, and the channels have moved.
constexpr double min_kept_fraction = 0.7;
constexpr double max_moved_fraction = 0.2;
constexpr int peak_lags = 4;

/// A path is kept while it has this fraction of the strongest one's power. That may be a passing aircraft.
constexpr double min_path_fraction = 0.02;

/// In a pause of FM the correlation has no single peak. The offset is then kept while it has this coherence, and no
/// other has more.
constexpr double min_kept_coherence = 0.3;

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

/// Sums the probes' cross spectra, conjugated for the way back. The first row is whitened, which sharpens FM's
/// broad peak and silences carriers; the second is plain, because whitening mirrors each echo to the early side.
/// `spectra` is [channel][probe][bin].
WAKELINE_VECTORISED void cross_spectra(const Complex* spectra, int probes, int size, float scale, Complex* rows) {
  Complex* const plain = rows + size;
  std::fill_n(plain, size, Complex{});
  for (std::ptrdiff_t probe = 0; probe < probes; ++probe) {
    const Complex* const sent = spectra + probe * size;
    const Complex* const heard = spectra + (probes + probe) * size;
    for (int bin = 0; bin < size; ++bin) plain[bin] = multiply_add(conj(heard[bin]) * scale, sent[bin], plain[bin]);
  }
  constexpr float empty_band = 0.01F;  // Bins under this fraction of the mean are not raised.
  for (int bin = 0; bin < size; ++bin) rows[bin] = plain[bin] * (1 / (std::sqrt(norm(plain[bin])) + empty_band));
}

}  // namespace

OffsetFinder::OffsetFinder(int max_offset, int span, unsigned min_size)
    : max_offset_(max_offset),
      size_(static_cast<int>(std::bit_ceil(std::max(4U * max_offset, min_size)))),
      length_(std::min(span, size_ - 2 * max_offset)),
      probes_(std::min(max_probes, (span + length_ - 1) / length_)),
      meter_(Backend::cpu, probes_ * size_),
      forward_(Backend::cpu, size_, 2 * probes_, Fft::Along::rows),
      inverse_(Backend::cpu, size_, 2, Fft::Along::rows) {}

/// There is a row for each channel and probe, and then two for the correlations. They stay in the thread's cache while
/// it serves one station of a band after the other.
std::span<Complex> OffsetFinder::rows() const {
  thread_local Buffer<Complex> shared;
  const std::size_t count = std::size_t{2} * (probes_ + 1) * size_;
  return {shared.at_least(Memory::host, count), count};
}

std::span<Complex> OffsetFinder::reference(int probe) {
  return rows().subspan(std::size_t{1} * probe * size_, length_);
}

std::span<Complex> OffsetFinder::surveillance(int probe) {
  return rows().subspan(std::size_t{1} * (probes_ + probe) * size_, length_ + 2 * max_offset_);
}

OffsetEstimate OffsetFinder::find(std::optional<int> current) {
  Stream stream(Backend::cpu);
  for (int probe = 0; probe < probes_; ++probe) {
    for (const auto filled : {reference(probe), surveillance(probe)}) {
      fade_ends(filled);
      stream.zero(filled.data() + filled.size(), (size_ - filled.size()) * sizeof(Complex));
    }
  }
  const std::span<Complex> correlations = rows().last(std::size_t{2} * size_);
  Energies energies{};
  meter_.measure(reference(0).data(), surveillance(0).data(), &energies, stream);
  const double product = energies.reference.energy * energies.surveillance.energy;
  forward_(rows().data(), stream);
  cross_spectra(rows().data(), probes_, size_, product > 1e-70 ? static_cast<float>(1 / std::sqrt(product)) : 0,
                correlations.data());
  inverse_(correlations.data(), stream);

  const Correlation whitened{correlations.first(size_)};
  int peak = max_offset_;
  for (int lag = 0; lag <= 2 * max_offset_; ++lag) {
    if (whitened.power(lag) > whitened.power(peak)) peak = lag;
  }
  // The noise is judged near the peak, because a short signal leaves the far lags empty.
  const double noise = (whitened.sum(peak - 2 * echo_lags, peak - 8) + whitened.sum(peak + 9, peak + 2 * echo_lags)) /
                       (4 * echo_lags - 17);
  const Correlation plain{correlations.last(size_)};
  const auto coherence = [&](int offset) {
    return widen(plain.lags[offset + max_offset_]) * (std::sqrt(1 + 2.0 * max_offset_ / length_) / size_);
  };
  if (current && std::abs(*current) > max_offset_) current.reset();
  const bool is_clear = whitened.power(peak) > significant * noise;
  const double current_power = current ? norm(coherence(*current)) : 0;
  if (current_power > min_kept_coherence * min_kept_coherence &&
      (!is_clear || current_power > 0.998 * norm(coherence(peak - max_offset_))))
    return {current, is_clear && echoes_come_early(plain, peak), false, coherence(*current)};
  if (!is_clear) return {};
  double held = 0;
  if (current) {
    const float own = whitened.power(*current + max_offset_);
    float highest = own;
    for (int lag = -peak_lags; lag <= peak_lags; ++lag)
      highest = std::max(highest, whitened.power(*current + max_offset_ + lag));
    const bool is_path = own > significant * noise && own > min_path_fraction * whitened.power(peak);
    held = own / (is_path ? highest : whitened.power(peak));
  }
  const int offset = held > min_kept_fraction ? *current : peak - max_offset_;
  return {offset, echoes_come_early(plain, peak), held < max_moved_fraction, coherence(offset)};
}

}  // namespace wakeline::radar
