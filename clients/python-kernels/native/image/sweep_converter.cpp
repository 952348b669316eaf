#include "clients/python-kernels/native/image/sweep_converter.hpp"

#include <algorithm>

#include "common/compute/each.hpp"

namespace wakeline::python {
namespace {

/// A plan always transforms its whole batch, which should stay in the caches.
int sweeps_in_batch(Backend backend, int padded_size) {
  constexpr int max_values = 1 << 21;
  return std::clamp(max_values / padded_size, 1, backend == Backend::cuda ? 512 : 64);
}

}  // namespace

SweepConverter::Batch::Batch(Backend backend, const image::SweepConversion& conversion)
    : sweeps(sweeps_in_batch(backend, conversion.padded)),
      padded_size(conversion.padded),
      lines(conversion.lines),
      padded(backend, std::size_t{1} * sweeps * padded_size),
      echoes(backend, std::size_t{1} * sweeps * lines),
      to_delays(backend, padded_size, sweeps, Fft::Along::rows),
      to_lines(backend, lines, sweeps, Fft::Along::rows) {}

const Complex* SweepConverter::convert(const Rows& beats, std::span<const SweepRow> sweeps, Stream& stream) {
  const image::SweepConversion& any = sweeps[0].conversion;
  if (!batch_ || batch_->padded_size != any.padded || batch_->lines != any.lines) batch_.emplace(stream.backend(), any);
  const Batch& batch = *batch_;
  Complex* const pulses = pulses_.at_least(working_memory(stream.backend()), beats.count * any.lines);
  const SweepRow* const sent = sweeps_.send(sweeps, stream);
  for (std::int64_t first = 0; first < std::ssize(sweeps); first += batch.sweeps) {
    const auto count = static_cast<int>(std::min<std::int64_t>(batch.sweeps, std::ssize(sweeps) - first));
    stream.zero(batch.padded.data(), batch.padded.span().size_bytes());
    if (count < batch.sweeps) stream.zero(batch.echoes.data(), batch.echoes.span().size_bytes());
    stream.run(Teams<LoadBeatsStep>{
        {sent + first, static_cast<const float*>(beats.data), !beats.element.complex, batch.padded.data()}, count});
    batch.to_delays(batch.padded.data(), stream);
    stream.run(
        Each<DeskewStep>{{sent + first, any.lines, batch.padded.data(), batch.echoes.data()}, count * any.lines});
    batch.to_lines(batch.echoes.data(), stream);
    stream.run(Each<StoreLinesStep>{{sent + first, any.lines, batch.echoes.data(), pulses}, count * any.lines});
  }
  return pulses;
}

}  // namespace wakeline::python
