#include "services/pictures/spectrum_picture.hpp"

#include "kernels/geometry/taper.hpp"

#include <algorithm>
#include <cmath>

#include "common/compute/fft.hpp"
#include "services/pictures/plot.hpp"

namespace wakeline {

constexpr int bins = 1024;
constexpr std::size_t max_channels = 4;
/// This bounds the cost of a bunch, however long it is.
constexpr std::int64_t max_segments = 64;
constexpr double floor_db = -300;

void SpectrumPicture::add(const Bunch& bunch, const v1::Samples& samples) {
  const std::int64_t length = channel_length(bunch, 0);
  const std::int64_t size = std::min<std::int64_t>(bins, length);
  const std::int64_t segments = std::min(max_segments, (length + bins - 1) / bins);
  const std::size_t channels = std::min(max_channels, bunch.arrays.size());
  if (rate_hz_ != samples.rate_hz() || frequency_hz_ != samples.frequency_hz() || powers_.size() != channels) {
    powers_.assign(channels, std::vector<double>(bins));
    weight_ = 0;
  }
  rate_hz_ = samples.rate_hz();
  frequency_hz_ = samples.frequency_hz();

  Stream host(Backend::cpu);
  const HostFft fft(bins);
  const Buffer<DoubleComplex> aligned(Memory::host, bins);
  const Buffer<Complex> values(Memory::host, bins);
  const Buffer<Complex> spectrum(Memory::host, bins);
  const auto hann = [&](std::int64_t i) {
    return geometry::Taper::hann().at_fraction(static_cast<std::uint32_t>(((2 * i + 1) << 31) / size)) / 2;
  };
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    const std::int64_t first = (length - size) * segment / std::max<std::int64_t>(1, segments - 1);
    for (int channel = 0; channel < std::ssize(powers_); ++channel) {
      const std::size_t bytes = bunch.element(channel).bytes();
      host.copy(aligned.data(), &bunch.arrays[channel].bytes[first * bytes], size * bytes);
      std::ranges::fill(values.span(), Complex{});
      radar::SampleFaults faults{};
      radar::unpack({reinterpret_cast<std::byte*>(aligned.data()), bunch.element(channel)}, {},
                    values.span().first(size), &faults, host);
      for (std::int64_t i = 0; i < size; ++i) values.data()[i] = values.data()[i] * hann(i);
      fft(values.data(), spectrum.data());
      for (int i = 0; i < bins; ++i) powers_[channel][(i + bins / 2) % bins] += norm(widen(spectrum.data()[i]));
    }
    weight_ += 0.375 * static_cast<double>(size);  // A Hann window's mean square is 3/8.
  }
}

std::vector<std::vector<double>> SpectrumPicture::decibels() const {
  std::vector<std::vector<double>> curves = powers_;
  for (auto& curve : curves) {
    for (double& value : curve)
      value = value > 0 ? std::max(floor_db, 10 * std::log10(value / weight_ / rate_hz_)) : floor_db;
  }
  return curves;
}

void SpectrumPicture::save(const std::filesystem::path& path) const {
  const std::vector<std::vector<double>> curves = decibels();
  double highest = floor_db;
  double lowest = -floor_db;
  for (const auto& curve : curves) {
    highest = std::max(highest, std::ranges::max(curve));
    lowest = std::min(lowest, std::ranges::min(curve));
  }
  const double edge_khz = rate_hz_ / 2e3;
  Plot plot(frequency_hz_ != 0 ? fmt::format("Mean spectrum around {:.9g} MHz", frequency_hz_ / 1e6) : "Mean spectrum",
            {"From the centre (kHz)", -edge_khz, edge_khz * (1 - 2.0 / bins)},
            {"Power (dBFS/Hz)", std::clamp(lowest - 5, highest - 140, highest - 20), highest + 5});
  for (int channel = 0; channel < std::ssize(curves); ++channel)
    plot.curve(curves[channel], channel, fmt::format("channel {}", channel));
  plot.save(path);
}

}  // namespace wakeline
