#include "kernels/radar/chain.hpp"

#include <stdexcept>

namespace wakeline::radar {

Chain::Chain(Backend backend, const ChainSettings& settings)
    : settings_(settings),
      meter_(backend, settings.detection.samples),
      ambiguity_(backend, {settings.detection.samples, settings.detection.shape, settings.detection.window}),
      self_ambiguity_(backend,
                      {settings.detection.samples, {settings.detection.shape.delays, 0}, settings.detection.window}),
      cfar_(backend, settings.detection),
      autocorrelation_(backend, settings.detection.shape.delays),
      host_autocorrelation_(staging_memory(backend), autocorrelation_.size()),
      energies_(backend, 2),
      host_energies_(staging_memory(backend), 2) {
  if (settings.clutter_delays == 0) return;
  canceller_.emplace(backend, ClutterSettings{settings.detection.samples, settings.clutter_delays + settings.lead(),
                                              settings.clutter_segments, settings.loading});
  residual_ = {backend, static_cast<std::size_t>(settings.detection.samples)};
}

void Chain::start(std::span<const Complex> reference, std::span<const Complex> surveillance, std::span<Complex> map,
                  Stream& stream) {
  const std::size_t samples = settings_.detection.samples;
  const std::size_t history = settings_.history();
  if (surveillance.size() != samples || reference.size() != history + samples + settings_.lead()) {
    throw std::invalid_argument("the signals differ in size from the radar chain's settings");
  }
  const auto interval = reference.subspan(history, samples);
  meter_.measure(interval.data(), surveillance.data(), energies_.data(), stream);
  if (canceller_) {
    canceller_->cancel(reference.subspan(history + 1 - settings_.clutter_delays), surveillance, residual_.span(),
                       stream);
    surveillance = residual_.span();
    meter_.measure(interval.data(), surveillance.data(), energies_.data() + 1, stream);
  }
  const std::size_t delays = settings_.detection.shape.delays;
  const auto delayed = reference.subspan(history + 1 - delays, samples + delays - 1);
  ambiguity_.compute(delayed, surveillance, map, stream);
  self_ambiguity_.compute(delayed, interval, autocorrelation_.span(), stream);
  cfar_.search(map, energies_.data(), stream);
  stream.copy(host_autocorrelation_.data(), autocorrelation_.data(), autocorrelation_.span().size_bytes());
  stream.copy(host_energies_.data(), energies_.data(), (canceller_ ? 2 : 1) * sizeof(Energies));
}

Findings Chain::finish(Stream& stream) {
  std::vector<Peak> peaks = cfar_.peaks(stream);
  const double nearest = settings_.nearest_delay.value_or(direct_lobe_edge(host_autocorrelation_.span()));
  std::erase_if(peaks, [&](const Peak& peak) { return peak.delay < nearest && nearest > 0; });
  const Energies* const energies = host_energies_.data();
  return {targets_among(peaks, host_autocorrelation_.span(), settings_.detection.window, cfar_.training_cells()),
          energies[0], energies[canceller_ ? 1 : 0].surveillance};
}

}  // namespace wakeline::radar
