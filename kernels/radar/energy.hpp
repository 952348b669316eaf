#pragma once

#include <span>

#include "common/compute/buffer.hpp"
#include "common/compute/complex.hpp"

namespace wakeline::radar {

struct Energies {
  double reference;
  double surveillance;
  DoubleComplex cross;  ///< Σ surveillance · conj(reference)

  WAKELINE_HOST_DEVICE Energies operator+(const Energies& other) const {
    return {reference + other.reference, surveillance + other.surveillance, cross + other.cross};
  }
};

/// Sums the energies of two signals of one length, in fixed blocks.
class EnergyMeter {
 public:
  EnergyMeter(Backend backend, int samples);

  /// All three are in the back end's memory.
  void measure(const Complex* reference, const Complex* surveillance, Energies* energies, Stream& stream);

 private:
  int samples_;
  Buffer<Energies> blocks_;
};

struct EnergyStep {
  static constexpr int block = 4096;

  int samples;
  const Complex* reference;
  const Complex* surveillance;
  std::span<Energies> blocks;
  Energies* total;
};

void run_on_cpu(const EnergyStep& step);
void run_on_gpu(const EnergyStep& step, Stream& stream);

}  // namespace wakeline::radar
