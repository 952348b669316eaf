#pragma once

#include <span>

#include "common/compute/buffer.hpp"
#include "kernels/radar/ambiguity/batches.hpp"

namespace wakeline::radar {

inline constexpr int max_clutter_taps = 4096;

struct ClutterSettings {
  int samples;
  int taps;
  int segments = 1;  ///< Each segment gets its own weights. One segment is ECA, and more are ECA-B.
  /// This is added to the diagonal, relative to the root mean square of the reference's spectrum.
  double loading = 1e-6;
};

/// Removes from the surveillance signal its least-squares fit by delayed copies of the reference.
///
/// The normal equations are the exact ones, not their Toeplitz approximation, whose error at a segment's
/// ends would limit the depth of cancellation. They are solved in doubles, in time quadratic in the taps.
/// The method is the extensive cancellation algorithm, ECA, of Colone, O'Hagan, Lombardo and Baker, "A multistage
/// processing algorithm for disturbance removal and target detection in passive bistatic radar" (2009).
class ClutterCanceller {
 public:
  ClutterCanceller(Backend backend, const ClutterSettings& settings);

  /// `reference` has `taps − 1` earlier samples before those of the interval. `residual` may be `surveillance`.
  void cancel(std::span<const Complex> reference, std::span<const Complex> surveillance, std::span<Complex> residual,
              Stream& stream);

  /// Subtracts another reference, of the same length, through the weights that the last `cancel` found.
  void subtract(const Complex* reference, const Complex* signal, Complex* residual, Stream& stream);

 private:
  ClutterSettings settings_;
  int run_length_;
  Batches batches_;
  Buffer<Complex> lags_;
  Buffer<Complex> spectra_;
  Buffer<DoubleComplex> sums_;
  Buffer<Complex> weights_;
  Buffer<DoubleComplex> workspace_;
};

}  // namespace wakeline::radar
