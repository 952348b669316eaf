#pragma once

#include <span>

#include "kernels/imaging/beam.hpp"
#include "kernels/imaging/compression.hpp"

/// The echoes of point targets, as complex baseband samples of a linear chirp.
namespace wakeline::imaging {

struct Scatterer {
  Vec3 position;
  double amplitude;
};

struct Chirp {
  double samples;
  double band;  ///< The bandwidth in cycles a sample, centred on zero.

  /// Returns the phase in cycles at `time` samples after the chirp's start.
  WAKELINE_HOST_DEVICE double turns(double time) const { return band / (2 * samples) * time * (time - samples); }
  WAKELINE_HOST_DEVICE bool is_on(double time) const { return time >= -0.5 && time < samples - 0.5; }
};

struct Arrival {
  double sample;
  double turns;
  float amplitude;
};

struct EchoScene {
  std::span<const Scatterer> scatterers;
  Chirp chirp;
  Beam beam;
  double wave_speed_mps;
  int samples;
};

/// `arrivals` is scratch, with one for each pulse and scatterer.
void simulate_echoes(const EchoScene& scene, std::span<const Pulse> pulses, Arrival* arrivals, Complex* samples,
                     Stream& stream);

struct TimeEchoes {
  EchoScene scene;
  const Pulse* pulses;
  Arrival* arrivals;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    const Pulse& pulse = pulses[index / scene.scatterers.size()];
    const Scatterer& target = scene.scatterers[index % scene.scatterers.size()];
    const double delay_s = pulse.antennas.path_m(target.position) / scene.wave_speed_mps;
    const bool lit = scene.beam.depth_m(target.position, pulse.antennas) >= 0;
    arrivals[index] = {(delay_s - pulse.first) / pulse.step, -delay_s * pulse.reference,
                       lit ? static_cast<float>(target.amplitude) : 0};
  }
};

struct SumEchoes {
  EchoScene scene;
  const Arrival* arrivals;
  Complex* samples;

  WAKELINE_HOST_DEVICE void operator()(int index) const {
    Complex sum{};
    const std::size_t count = scene.scatterers.size();
    for (const Arrival& arrival : std::span(arrivals + index / scene.samples * count, count)) {
      const double time = index % scene.samples - arrival.sample;
      if (arrival.amplitude == 0 || !scene.chirp.is_on(time)) continue;
      sum = sum + phasor_of_turns(arrival.turns + scene.chirp.turns(time)) * arrival.amplitude;
    }
    samples[index] = sum;
  }
};

}  // namespace wakeline::imaging
