#pragma once

#include <cstdint>
#include <span>

#include "common/compute/buffer.hpp"
#include "common/compute/fft.hpp"
#include "kernels/radar/ambiguity/doppler_grid.hpp"
#include "kernels/radar/ambiguity/window.hpp"

namespace wakeline::radar {

/// A map has a row for each Doppler line from −highest_line to +highest_line, and a column for each delay from 0.
struct MapShape {
  int delays;
  int highest_line;

  WAKELINE_HOST_DEVICE int lines() const { return 2 * highest_line + 1; }
  WAKELINE_HOST_DEVICE int cells() const { return lines() * delays; }

  bool operator==(const MapShape&) const = default;
};

struct AmbiguitySettings {
  int samples;
  MapShape shape;
  WindowKind window = WindowKind::none;
  double error =
      1e-4;  ///< The relative error that is allowed at the worst line, for a signal of noise. 1e-6 is the least.
  std::size_t workspace_bytes = 256 << 20;  ///< A map that needs more is formed in several passes over the delays.
};

/// The cross-ambiguity map χ(d, k) = Σₙ window[n] · surveillance[n] · conj(reference[n − d]) · exp(−2πi·k·n/N).
///
/// Each batch of a DopplerGrid is correlated with the reference, and each delay is then transformed across the batches.
/// Mazanec, "Application of CUDA in DSP" (2009), describes the same map on a GPU.
class Ambiguity {
 public:
  Ambiguity(Backend backend, const AmbiguitySettings& settings);

  /// Shares a table that was made for the same window and number of samples.
  Ambiguity(Backend backend, const AmbiguitySettings& settings, WindowTable window);

  /// `reference` has `delays − 1` earlier samples before those of the interval. With none, those are zero.
  void compute(std::span<const Complex> reference, std::span<const Complex> surveillance, std::span<Complex> map,
               Stream& stream);

 private:
  struct Plan {
    DopplerGrid grid;
    int delays_per_pass;
  };
  static Plan cheapest_plan(const AmbiguitySettings& settings);

  MapShape shape_;
  Plan plan_;
  WindowTable window_;
  GridStep step_;
  Buffer<Complex> factors_;
  Buffer<Complex> lags_;
  Fft doppler_fft_;
};

/// Takes the map's lines out of the transform across the batches, for the delays of one pass.
struct LinesStep {
  MapShape shape;
  int batches;
  int delays;
  const Complex* lags;
  const Complex* factors;  ///< Each undoes the grid's gain for one line.
  Complex* map;            ///< This points to the map's cell at the pass's first delay.

  WAKELINE_HOST_DEVICE const Complex* row(int line) const {
    const int bin = line - shape.highest_line;
    return lags + std::int64_t{bin < 0 ? bin + batches : bin} * delays;
  }
};

void run_on_cpu(const LinesStep& step);
void run_on_gpu(const LinesStep& step, Stream& stream);

}  // namespace wakeline::radar
