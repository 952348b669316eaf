#include "kernels/imaging/autofocus/contributions.hpp"

#include <utility>

#include "common/compute/each.hpp"

namespace wakeline::imaging {

ContributionReader::ContributionReader(Backend backend, const ImagerSettings& settings,
                                       const std::vector<Probe>& probes)
    : settings_(settings), probes_(upload(backend, probes)), stream_(backend) {}

void ContributionReader::read(const PulsesView& view, Rows& rows) {
  const Backend backend = stream_.backend();
  const Memory memory = working_memory(backend);
  if (std::exchange(signal_, view.signal) != view.signal) compressor_.reset();
  Compressor& compressor = compressor_
                               ? *compressor_
                               : compressor_.emplace(backend, view.signal, settings_.upsampling, settings_.range_taper);
  const RangeAxis& axis = compressor.axis();
  const std::size_t batch = Compressor::max_pulses(axis, backend);
  const std::size_t size = row_bytes(view.signal);
  rows.resize(probes_.size());
  for (std::size_t first = 0; first < view.pulses.size(); first += batch) {
    const std::size_t count = std::min(batch, view.pulses.size() - first);
    std::vector<CompressedPulse> pulses;
    for (const Pulse& pulse : view.pulses.subspan(first, count)) pulses.push_back(axis.compressed(pulse));
    stream_.copy(samples_.at_least(memory, count * size), &view.samples[first * size], count * size);
    Segment* const echoes = echoes_.at_least(memory, count * axis.segments);
    compressor.compress(reinterpret_cast<const float*>(samples_.data()),
                        {refill(weights_, std::vector<float>(count, 1), stream_), count}, echoes, stream_);
    const PulseList list{refill(pulses_, pulses, stream_), echoes, static_cast<int>(count), axis.segments};
    const std::span values(values_.at_least(memory, count * rows.size()), count * rows.size());
    stream_.run(Each<ReadContributions>{{list, view.illumination, probes_.data(), values.data()},
                                        static_cast<int>(values.size())});
    const std::vector<Complex> read = download(values, stream_);
    for (std::size_t probe = 0; probe < rows.size(); ++probe)
      std::ranges::copy(std::span(read).subspan(probe * count, count), std::back_inserter(rows[probe]));
  }
}

}  // namespace wakeline::imaging
