#include "kernels/imaging/echoes.hpp"

#include "common/compute/each.hpp"

namespace wakeline::imaging {

void simulate_echoes(const EchoScene& scene, std::span<const Pulse> pulses, Arrival* arrivals, Complex* samples,
                     Stream& stream) {
  stream.run(
      Each<TimeEchoes>{{scene, pulses.data(), arrivals}, static_cast<int>(pulses.size() * scene.scatterers.size())});
  stream.run(Each<SumEchoes>{{scene, arrivals, samples}, static_cast<int>(pulses.size()) * scene.samples});
}

}  // namespace wakeline::imaging
