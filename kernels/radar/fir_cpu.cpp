#include "kernels/radar/fir_steps.hpp"

namespace wakeline::radar {
namespace {

template <class Sample>
WAKELINE_VECTORISED void filter_block(const FirStep<Sample> step, int transform, const HostFft& fft) {
  const int size = step.blocks.size;
  Complex* __restrict const values = thread_scratch(2 * std::size_t{1} * size);
  Complex* __restrict const spectrum = values + size;
  if (step.has_all_input(transform)) {
    for (int i = 0; i < size; ++i) values[i] = step.template load<true>(transform, i);
  } else {
    for (int i = 0; i < size; ++i) values[i] = step.template load<false>(transform, i);
  }
  fft(values, spectrum);
  for (int i = 0; i < size; ++i) spectrum[i] = step.filtered(spectrum[i], i);
  fft(spectrum, values);

  if (step.plain(transform)) {
    for (int i = step.blocks.history; i < size; ++i) step.template store<true>(transform, i, values[i]);
    return;
  }
  // Visits the kept samples alone, in each of the blocks that this transform holds.
  for (int start = 0; start < step.span(); start += step.blocks.advance()) {
    const int past_kept = (transform * step.span() + start - step.skip) % step.decimation;
    const int first = step.blocks.history + (step.decimation - past_kept) % step.decimation;
    for (int i = first; i < size; i += step.decimation) step.template store<false>(transform, i, values[i]);
  }
}

}  // namespace

template <class Sample>
void run_on_cpu(const FirStep<Sample>& step) {
  const HostFft fft(step.blocks.size);
  const int transforms = step.transforms();
#pragma omp parallel for if (step.count > 1 << 15)
  for (int transform = 0; transform < transforms; ++transform) filter_block(step, transform, fft);
}

template void run_on_cpu(const FirStep<float>&);
template void run_on_cpu(const FirStep<Complex>&);

}  // namespace wakeline::radar
