#pragma once

#include <optional>

#include "common/compute/buffer.hpp"
#include "common/compute/team.hpp"
#include "kernels/radar/correction/correct.hpp"
#include "kernels/radar/correction/fit_sums.hpp"
#include "kernels/radar/correction/iq_balance.hpp"

namespace wakeline::radar {

/// Whether the residual holds enough of a constant or a mirror image for a SpurFit to be worth its cost.
bool shows_spurs(const FitSums& total);

/// What a fit has found of each spur that the receivers add.
struct Spurs {
  ReceiverErrors surveillance;
  Complex reference_image;
  double fraction;  ///< They have this fraction of the residual's energy.
};

/// Sums over one block the products of each spur with the later spurs and with the residual.
struct SpurSumsStep {
  static constexpr bool is_batchable = true;
  static constexpr int spurs = 4;
  static constexpr int block = 2048;
  using Row = std::array<Complex, spurs + 1>;

  const Complex* signal;
  const Complex* residual;
  const Complex* reference_image;  ///< It may be null.
  GainView gain;
  int samples;
  Row* sums;  ///< [block][spur]

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const int first = index * block;
    const int end = first + block < samples ? first + block : samples;
    std::array<Row, spurs> own{};
    for (int n = first + Team::lane(); n < end; n += Team::size) {
      const Complex turn = gain.ramps != nullptr ? gain.ramp(n).at(n & (gain.block() - 1)) : Complex{1, 0};
      const Row row{{turn,
                     turn * turn * conj(signal[n]),
                     {1, 0},
                     reference_image != nullptr ? reference_image[n] : Complex{},
                     residual[n]}};
      for (int i = 0; i < spurs; ++i) {
        for (int j = i; j <= spurs; ++j) own[i][j] = multiply_add(conj(row[i]), row[j], own[i][j]);
      }
    }
    for (int i = 0; i < spurs; ++i) {
      for (int j = i; j <= spurs; ++j) own[i][j] = Team::sum(own[i][j]);
      Team::store(sums[index * spurs + i], own[i]);
    }
  }
};

/// Fits the receivers' constants and mirror images to what cancellation has left. Against strong clutter this is far
/// more exact than the blind estimate, whose error falls only with the root of the number of samples.
class SpurFit {
 public:
  /// `gain` is what `signal` was corrected by. `reference_image` is minus the clutter's filter applied to the conjugate
  /// reference, and may be null. Waits for the stream, and returns nothing if the spurs do not matter.
  std::optional<Spurs> fit(std::span<const Complex> signal, const Complex* residual, const Complex* reference_image,
                           GainView gain, double residual_energy, Stream& stream);

 private:
  Buffer<SpurSumsStep::Row> sums_;
};

}  // namespace wakeline::radar
