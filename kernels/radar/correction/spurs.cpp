#include "kernels/radar/correction/spurs.hpp"

#include <cmath>

#include "kernels/radar/correction/hermitian.hpp"

namespace wakeline::radar {
namespace {

/// A spur matters if it has this fraction of the residual's energy, which costs 0.02 dB, and stands out from what a fit
/// to noise would give by this factor.
constexpr double min_spur_fraction = 0.005;
constexpr double min_spur_over_noise = 30;

bool spur_matters(double energy, double residual_energy, double samples) {
  return energy > residual_energy * std::max(min_spur_fraction, min_spur_over_noise / samples);
}

}  // namespace

bool shows_spurs(const FitSums& total) {
  // The reference's image shows only in part here.
  constexpr double image_margin = 4;
  return total.fit > 0 && spur_matters(norm(total.mean) / total.samples +
                                           image_margin * norm(total.image) / (total.fit + total.residual),
                                       total.residual, total.samples / image_margin);
}

std::optional<Spurs> SpurFit::fit(std::span<const Complex> signal, const Complex* residual,
                                  const Complex* reference_image, GainView gain, double residual_energy,
                                  Stream& stream) {
  constexpr std::size_t spurs = SpurSumsStep::spurs;
  // With one path the two images look alike. The two constants differ by a phase that may wander by only 0.01 radians.
  constexpr std::array<double, spurs> dampings{1e-5, 1e-2, 1e-5, 1e-2};
  const int samples = static_cast<int>(signal.size());
  const int blocks = (samples - 1) / SpurSumsStep::block + 1;
  const std::span sums(sums_.at_least(working_memory(stream.backend()), spurs * blocks), spurs * blocks);
  stream.run(Teams<SpurSumsStep>{{signal.data(), residual, reference_image, gain, samples, sums.data()}, blocks});

  std::vector<Phasor> matrix(spurs * spurs);
  std::vector<Phasor> right(spurs);
  for (std::size_t i = 0; const SpurSumsStep::Row& row : download(sums, stream)) {
    for (std::size_t j = i; j < spurs; ++j) {
      matrix[i * spurs + j] += Phasor(row[j].re, row[j].im);
      matrix[j * spurs + i] = std::conj(matrix[i * spurs + j]);
    }
    right[i] += Phasor(row[spurs].re, row[spurs].im);
    i = (i + 1) % spurs;
  }
  for (std::size_t i = 0; i < spurs; ++i) matrix[i * spurs + i] *= 1 + dampings[i];
  const std::vector<Phasor> weights = solve_hermitian(matrix, right, 0);
  double explained = 0;
  for (std::size_t i = 0; i < spurs; ++i) explained += (std::conj(weights[i]) * right[i]).real();
  if (!spur_matters(explained, residual_energy, samples) || !(std::abs(weights[1]) + std::abs(weights[3]) < max_image))
    return std::nullopt;
  const auto weight = [&](int i) { return narrow({weights[i].real(), weights[i].imag()}); };
  return Spurs{{weight(0), weight(1), weight(2)}, weight(3), explained / residual_energy};
}

}  // namespace wakeline::radar
