#include "kernels/imaging/compression.hpp"

#include <algorithm>
#include <bit>

#include "common/compute/each.hpp"

namespace wakeline::imaging {
namespace {

/// Rounds up to 4, 5, 6 or 7 times a power of two, as such sizes transform quickly.
int fast_fft_size(int min_size) {
  const int unit = std::max(4, static_cast<int>(std::bit_floor(static_cast<unsigned>(min_size))) / 4);
  return (min_size + unit - 1) / unit * unit;
}

/// Samples in time are padded for the waveform and for the tails of interpolation, so that neither wraps round.
int spectrum_size(const Signal& signal) {
  if (signal.domain == Domain::frequency) return signal.samples;
  return fast_fft_size(signal.samples + static_cast<int>(signal.waveform.size()) + std::max(256, signal.samples / 8));
}

std::vector<Complex> waveform_spectrum(const Signal& signal) {
  const int size = spectrum_size(signal);
  std::vector<Complex> spectrum(size);
  if (signal.waveform.empty()) spectrum[0] = {1, 0};
  std::ranges::transform(signal.waveform, spectrum.begin(),
                         [](std::complex<float> value) { return Complex{value.real(), value.imag()}; });
  Stream stream(Backend::cpu);
  Fft(Backend::cpu, size, 1, Fft::Along::rows)(spectrum.data(), stream);
  return spectrum;
}

std::vector<Complex> frequency_filter(const RangeAxis& axis, Taper taper) {
  std::vector<Complex> filter(axis.coarse);
  const auto count = static_cast<float>(axis.coarse);
  // Every other line changes its sign, which puts the reference delay in the middle of the profile.
  for (int bin = 0; bin < axis.coarse; ++bin)
    filter[bin].re =
        taper(static_cast<float>(2 * bin + 1) / count - 1) / ((bin - axis.coarse / 2) % 2 == 0 ? count : -count);
  return filter;
}

std::vector<Complex> matched_filter(const Signal& signal, Taper taper) {
  std::vector<Complex> filter = waveform_spectrum(signal);
  const std::array band = signal.band();
  const int size = static_cast<int>(filter.size());
  double peak = 0;
  for (int bin = 0; bin < size; ++bin) {
    const double frequency = cycles_per_sample(bin, size);
    // Real samples become their analytic signal.
    const float kept = signal.domain != Domain::real_time || frequency > 0 ? 1 : (bin == 0 ? 0.5F : 0);
    const float weight = kept * taper(position_in_band(frequency, band));
    // Compressed echoes fill only their band, over which a taper's mean is 1.
    peak += signal.waveform.empty() ? kept : double{norm(filter[bin])} * weight;
    filter[bin] = conj(filter[bin]) * weight;
  }
  for (Complex& value : filter) value = value * static_cast<float>(peak > 0 ? 1 / peak : 0);
  return filter;
}

std::vector<Complex> filter_of(const Signal& signal, Taper taper) {
  return signal.domain == Domain::frequency ? frequency_filter(RangeAxis(signal, 1), taper)
                                            : matched_filter(signal, taper);
}

}  // namespace

std::array<double, 2> Signal::band() const {
  const double lowest = domain == Domain::real_time ? 0 : -0.5;
  if (waveform.empty()) return occupied_band.value_or(std::array{lowest, 0.5});
  const std::vector<Complex> spectrum = waveform_spectrum(*this);
  const int size = static_cast<int>(spectrum.size());
  const float top = norm(std::ranges::max(spectrum, {}, [](const Complex& value) { return norm(value); }));
  std::array edges{0.5, lowest};
  for (int bin = 0; bin < size; ++bin) {
    const double frequency = cycles_per_sample(bin, size);
    if (frequency >= lowest && norm(spectrum[bin]) >= top / 4)
      edges = {std::min(edges[0], frequency - 0.5 / size), std::max(edges[1], frequency + 0.5 / size)};
  }
  return edges;
}

RangeAxis::RangeAxis(const Signal& signal, int upsampling)
    : domain(signal.domain),
      phase_sign(signal.phase_sign),
      wave_speed_mps(signal.wave_speed_mps),
      samples(signal.samples),
      coarse(spectrum_size(signal)),
      fine(domain == Domain::frequency ? fast_fft_size(coarse * upsampling) : coarse * upsampling),
      bins(domain == Domain::frequency ? fine : (samples - 1) * upsampling + 1),
      segments(bins + 1) {}

CompressedPulse RangeAxis::compressed(const Pulse& pulse) const {
  double bin_s = pulse.step * coarse / fine;
  double first_s = pulse.first - bin_s;
  double carrier_hz = -phase_sign * pulse.reference;
  double zero_phase_s = 0;
  if (domain == Domain::real_time) {
    carrier_hz = 0.25 / pulse.step;
    zero_phase_s = pulse.first;
  } else if (domain == Domain::frequency) {
    const int middle = coarse / 2;
    bin_s = 1 / (pulse.step * fine);
    first_s = pulse.reference - bin_s * (fine / 2.0 + 1);
    carrier_hz = -phase_sign * (pulse.first + middle * pulse.step);
    zero_phase_s = pulse.reference;
  }
  return {pulse.antennas, first_s * wave_speed_mps - pulse.path_error_m, 1 / (bin_s * wave_speed_mps),
          carrier_hz / wave_speed_mps, std::remainder(carrier_hz * (first_s - zero_phase_s), 1.0)};
}

int Compressor::max_pulses(const RangeAxis& axis, Backend backend) {
  return std::clamp((backend == Backend::cuda ? 1 << 24 : 1 << 22) / axis.fine, 1, 256);
}

Compressor::Compressor(Backend backend, const Signal& signal, int upsampling, Taper taper)
    : Compressor(backend, RangeAxis(signal, upsampling),
                 filter_of(signal, signal.pending_band == nullptr ? taper : Taper{})) {
  pending_band_ = signal.pending_band;
  pending_taper_ = taper;
  if (pending_band_ != nullptr) tapered_filter_ = {backend, filter_.size()};
}

Compressor::Compressor(Backend backend, const RangeAxis& axis, const std::vector<Complex>& filter)
    : axis_(axis),
      // A GPU's plan always transforms its whole batch, and the CPU's batch should stay in the caches.
      batch_(std::min(max_pulses(axis_, backend), backend == Backend::cuda ? 128 : 16)),
      filter_(upload(backend, filter)),
      spectra_(backend, std::size_t{1} * batch_ * axis_.coarse),
      profiles_(backend, std::size_t{1} * batch_ * axis_.fine),
      back_(backend, axis_.fine, batch_, Fft::Along::rows) {
  if (axis.domain != Domain::frequency) forward_.emplace(backend, axis_.coarse, batch_, Fft::Along::rows);
}

void Compressor::compress(const float* samples, std::span<const float> weights, Segment* echoes, Stream& stream) {
  const std::size_t row = std::size_t{axis_.domain == Domain::real_time ? 1U : 2U} * axis_.samples;
  Complex* const filter = pending_band_ == nullptr ? filter_.data() : tapered_filter_.data();
  if (pending_band_ != nullptr)
    stream.run(Each<TaperFilter>{{filter_.data(), axis_.coarse, pending_taper_, pending_band_, filter}, axis_.coarse});
  for (std::size_t first = 0; first < weights.size(); first += batch_) {
    const int count = std::min(batch_, static_cast<int>(weights.size() - first));
    if (count < batch_) stream.zero(spectra_.data(), spectra_.span().size_bytes());
    stream.run(Each<PadSamples>{{axis_, samples + first * row, spectra_.data()}, count * axis_.coarse});
    if (forward_) (*forward_)(spectra_.data(), stream);
    stream.zero(profiles_.data(), profiles_.span().size_bytes());
    stream.run(Each<SpreadSpectrum>{{axis_, spectra_.data(), filter, &weights[first], profiles_.data()},
                                    count * axis_.coarse});
    back_(profiles_.data(), stream);
    stream.run(CutSegments{axis_, profiles_.data(), echoes + first * axis_.segments, count});
  }
}

void run_on_cpu(const CutSegments& step) {
  const int segments = step.axis.segments;
  const int inner = std::max(0, segments - 2 * Segment::reach);
#pragma omp parallel for
  for (int pulse = 0; pulse < step.pulses; ++pulse) {
    const int first = pulse * segments;
    for (int end = 0; end < segments - inner; ++end) step(first + (end < Segment::reach ? end : end + inner));
    if (inner > 0)
      cut_segments(step.rows + std::ptrdiff_t{pulse} * step.axis.fine, inner, step.echoes + first + Segment::reach);
  }
}

}  // namespace wakeline::imaging
