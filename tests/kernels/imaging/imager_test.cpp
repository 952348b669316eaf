#include <complex>
#include <random>

#include "kernels/imaging/formation/imager.hpp"
#include "tests/kernels/backends.hpp"

namespace wakeline::imaging {
namespace {

class Imagers : public OnBothBackends {};

BOTH_BACKENDS_FOR(Imagers);

/// One level tile of 0.25 m pixels about the origin.
Surface one_tile(const Patch& /*patch*/) {
  const std::vector<Tile> tiles{{{}, {0.25, 0, 0}, {0, 0.25, 0}, {0, 0, 1}}};
  return {tiles, {}, Footprint::of(tiles, 1)};
}

TEST_P(Imagers, APointPeaksAtItsPixelWithOneForEachPulseInTheAperture) {
  constexpr double speed_mps = geometry::light_speed_mps;
  constexpr std::ptrdiff_t target_pixel = 9 * tile_side + 20;
  const Vec3 target{(20 - 15.5) * 0.25, (9 - 15.5) * 0.25, 0};
  const Signal signal{.domain = Domain::frequency, .samples = 64, .wave_speed_mps = speed_mps};
  std::vector<Pulse> pulses;
  std::vector<std::int64_t> numbers;
  std::vector<std::complex<float>> samples;
  for (int number = 0; number < 40; ++number) {
    const Vec3 antenna{-1000, 1.5 * (number - 20), 500};
    // Every fourth pulse has its range window far beyond the tile, so the rows that count are not consecutive.
    const double reference_s = 2 * length(antenna) / speed_mps * (number % 4 == 0 ? 2 : 1);
    pulses.push_back({{antenna, antenna}, 9.6e9, 6e6, reference_s});
    numbers.push_back(number);
    const double delay_s = 2 * length(target - antenna) / speed_mps - reference_s;
    for (int line = 0; line < signal.samples; ++line)
      samples.emplace_back(std::polar(1.0, -2 * geometry::pi * (9.6e9 + 6e6 * line) * delay_s));
  }

  Imager imager(GetParam(), {}, one_tile, [] {});
  const Patch patch{0, 0, tile_side, tile_side};
  for (const auto& [aperture, counted] : {std::pair{Aperture::whole(40), 30}, {Aperture{9, 12}, 3}}) {
    imager.begin({&patch, 1});
    imager.add({signal, {}, pulses, numbers, std::as_bytes(std::span(samples))}, aperture);
    std::vector<Complex> pixels(patch.pixels());
    imager.copy_pixels(0, 0, patch.rows, pixels.data());
    EXPECT_NEAR(pixels[target_pixel].re, counted, 0.01 * counted);
    double energy = 0;
    for (const Complex& pixel : pixels) energy += norm(pixel);
    if (counted == 30) {
      EXPECT_EQ(std::ranges::max_element(pixels, {}, [](const Complex& pixel) { return norm(pixel); }) - pixels.begin(),
                target_pixel);
    }
    float mean_power = 0;
    imager.copy_powers(0, tile_side, &mean_power);
    EXPECT_NEAR(mean_power * tile_side * tile_side / energy, 1, 1e-4);
  }
}

/// White noise fills the whole band, which is the hardest case for interpolation.
TEST_P(Imagers, TheDefaultImageIsWithin80DbOfTheSumOverAllFrequencies) {
  constexpr double speed_mps = geometry::light_speed_mps;
  const Signal signal{.domain = Domain::frequency, .samples = 64, .wave_speed_mps = speed_mps};
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  std::vector<Pulse> pulses;
  std::vector<std::int64_t> numbers;
  std::vector<Complex> samples;
  for (int number = 0; number < 12; ++number) {
    const Vec3 antenna{-20e3, 500.0 * (number - 6), 9e3};
    pulses.push_back({{antenna, antenna}, 9.6e9, 15e6, 2 * length(antenna) / speed_mps});
    numbers.push_back(number);
    for (int line = 0; line < signal.samples; ++line) samples.push_back({noise(random), noise(random)});
  }
  const Patch patch{0, 0, tile_side, tile_side};
  Imager imager(GetParam(), {}, one_tile, [] {});
  imager.begin({&patch, 1});
  imager.add({signal, {}, pulses, numbers, std::as_bytes(std::span(samples))}, {});
  std::vector<Complex> pixels(patch.pixels());
  imager.copy_pixels(0, 0, patch.rows, pixels.data());

  double power = 0;
  double error = 0;
  for (int pixel = 0; pixel < tile_side * tile_side; ++pixel) {
    const int row = pixel / tile_side;
    const Vec3 point{(pixel % tile_side - 15.5) * 0.25, (row - 15.5) * 0.25, 0};
    std::complex<double> wanted;
    for (auto sample = samples.begin(); const Pulse& pulse : pulses) {
      const double delay_s = 2 * length(point - pulse.antennas.tx) / speed_mps - pulse.reference;
      for (int line = 0; line < signal.samples; ++line, ++sample)
        wanted += std::complex<double>(sample->re, sample->im) *
                  std::polar(1.0 / signal.samples, 2 * geometry::pi * (pulse.first + pulse.step * line) * delay_s);
    }
    power += std::norm(wanted);
    error += std::norm(wanted - std::complex<double>(pixels[pixel].re, pixels[pixel].im));
  }
  EXPECT_GT(10 * std::log10(power / error), 80);
}

}  // namespace
}  // namespace wakeline::imaging
