#include "kernels/radar/fir.hpp"

#include "tests/bench/cases.hpp"
#include "tests/reference/signals.hpp"

namespace wakeline::bench {
namespace {

using namespace reference;

template <class Sample>
const std::vector<Sample>& random_samples(std::size_t count) {
  // Drawing them takes far longer than filtering them, and a case is set up several times.
  static std::vector<Sample> samples;
  if (samples.size() >= count) return samples;
  if constexpr (std::is_same_v<Sample, float>) {
    return samples = real_parts(noise(count, 1));
  } else {
    return samples = noise(count, 1);
  }
}

template <class Sample>
void filter(benchmark::State& state, Backend backend, int tap_count) {
  const std::size_t count = backend == Backend::cuda ? 1 << 26 : 1 << 23;
  Signal taps = noise(tap_count, 2);
  for (Complex& tap : taps) tap.im = 0;
  radar::FirFilter fir(backend, taps, 1);
  const std::size_t history = fir.blocks().history;
  const auto& samples = random_samples<Sample>(history + count);
  const auto uploaded = upload(backend, samples);
  const auto input = uploaded.span().first(history + count);
  const Buffer<Sample> output(backend, count);
  Stream stream(backend);

  fir.apply(input, 0, output.span(), stream);
  constexpr int step = 65'537;
  std::vector<Exact> wanted;
  for (std::size_t n = 0; n < count; n += step) wanted.push_back(convolution_at(samples, taps, history + n));
  if (!(relative_error(download(output.span(), stream).data(), wanted, step) < 1e-5))
    state.SkipWithError("the result is wrong");

  for ([[maybe_unused]] const auto iteration : state) {
    fir.apply(input, 0, output.span(), stream);
    stream.wait();
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(count));
}

}  // namespace

void add_fir_cases() {
  for (const int taps : {64, 512, 3584}) {
    add("fir/real/" + std::to_string(taps),
        [=](benchmark::State& state, Backend backend) { filter<float>(state, backend, taps); });
    add("fir/complex/" + std::to_string(taps),
        [=](benchmark::State& state, Backend backend) { filter<Complex>(state, backend, taps); });
  }
}

}  // namespace wakeline::bench
