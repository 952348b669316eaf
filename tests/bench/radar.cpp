#include <deque>

#include "common/device/batcher.hpp"
#include "common/device/lane_thread.hpp"
#include "common/device/runtime_settings.hpp"
#include "kernels/radar/chain.hpp"
#include "tests/bench/cases.hpp"
#include "tests/reference/signals.hpp"

namespace wakeline::bench {
namespace {

using namespace reference;

struct Size {
  const char* name;
  int samples;
  radar::MapShape shape;
  double rate_hz;
  double frequency_hz;
};

void form_map(benchmark::State& state, Backend backend, const Size& size) {
  const Signal reference = noise(size.samples + size.shape.delays - 1, 1);
  const Signal surveillance = noise(size.samples, 2);
  const auto first = upload(backend, reference);
  const auto second = upload(backend, surveillance);
  const Buffer<Complex> map(backend, size.shape.cells());
  radar::Ambiguity ambiguity(backend, {size.samples, size.shape});
  Stream stream(backend);

  ambiguity.compute(first.span(), second.span(), map.span(), stream);
  const int step = size.shape.delays / 16;
  const auto outermost = ambiguity_line(reference, surveillance, -size.shape.highest_line, false, step);
  if (!(relative_error(download(map.span(), stream).data(), outermost, step) < 4e-4))
    state.SkipWithError("the map is wrong");

  for ([[maybe_unused]] const auto iteration : state) {
    ambiguity.compute(first.span(), second.span(), map.span(), stream);
    stream.wait();
  }
  state.SetItemsProcessed(state.iterations() * size.samples);
}

/// One interval in flight, with its own copy of the input and its own thread, as in a worker.
struct Lane {
  Stream stream;
  Buffer<std::byte> pinned;
  gpu::HeldWork held;
  radar::Chain chain;
  Buffer<Complex> reference;
  Buffer<Complex> surveillance;
  Buffer<Complex> map;
  radar::Drift drift;
  radar::ChainResult result{};
  std::future<void> computed;
  LaneThread thread;

  Lane(Backend backend, std::optional<Batcher>& batcher, const radar::ChainSettings& settings, const Signal& first,
       const Signal& second, const radar::Drift& aligned)
      : stream(backend),
        pinned(staging_memory(backend), gpu::HeldWork::usual_pinned_bytes),
        held([&batcher](std::span<const gpu::Operation> operations) { batcher->run(operations); }, pinned.span()),
        chain(backend, settings),
        reference(upload(backend, first)),
        surveillance(upload(backend, second)),
        map(backend, settings.detection.shape.cells()),
        drift(aligned),
        thread(backend) {}

  void start() {
    computed = thread.run([this] {
      held.hold(stream.cuda(), [&] {
        chain.start({reference.span(), {surveillance.span()}, drift}, map.span(), std::nullopt, stream);
        result = chain.finish(stream);
      });
    });
  }

  const radar::ChainResult& finish() {
    computed.get();
    return result;
  }
};

/// A cheap receiver has its own crystal, a wandering phase and unequal I and Q, and an airliner passes over it.
void detect(benchmark::State& state, Backend backend, const Size& size, bool is_cheap) {
  constexpr int margin = 96;
  const double seconds = size.samples / size.rate_hz;
  const radar::ChainSettings settings{
      .detection = {size.samples, size.shape, radar::WindowKind::hann, 1e-6, 2,
                    50 * seconds * seconds * size.frequency_hz / 3e8, -size.rate_hz / size.frequency_hz},
      .clutter_delays = size.shape.delays,
      .clutter_lead = 16,
      .phase_block = size.samples > 1 << 20   ? 1024
                     : size.samples > 1 << 17 ? 128
                                              : 32};
  const std::size_t length = settings.history() + size.samples + settings.lead();
  Signal reference = is_cheap ? narrow_noise(length, 0.75, 1) : noise(length, 1);
  Signal surveillance = noise(size.samples, 2);
  for (const Echo& echo : {Echo{0, 0, 40}, {size.shape.delays - 1.0, 0, 20}, {300, 77.3, -25}})
    add_echo(surveillance, reference, settings.history(), echo);
  radar::Drift drift;
  if (is_cheap) {
    drift = {-10e-6 * size.frequency_hz / size.rate_hz, 10e-6};
    add_echo(surveillance, reference, settings.history(), {20, -41.6, 10});
    surveillance = unbalanced(
        wandering(drifting(surveillance, drift.carrier, drift.clock, margin), 0.3 / std::sqrt(size.rate_hz), 3), 0.5,
        3);
    reference = unbalanced(reference, -0.3, 2);
  }

  const int in_flight = backend == Backend::cuda ? RuntimeSettings().in_flight : 1;
  std::optional<Batcher> batcher;
  if (backend == Backend::cuda) batcher.emplace(in_flight);
  std::deque<Lane> lanes;
  while (std::ssize(lanes) < in_flight)
    lanes.emplace_back(backend, batcher, settings, reference, surveillance, drift).start();
  for (Lane& lane : lanes) {
    const auto targets = lane.finish().targets;
    const auto is_echo = [](const radar::Target& target) {
      return std::hypot(target.delay - 300, target.line - 77.3) < 0.3;
    };
    if (std::ranges::count_if(targets, is_echo) != 1 || targets.size() > 12)
      state.SkipWithError("the detections are wrong");
  }

  // Every interval that is started is also finished inside the timing.
  const auto total = static_cast<std::size_t>(state.max_iterations);
  std::size_t started = 0;
  std::size_t finished = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    for (; started < std::min(total, finished + lanes.size()); ++started) lanes[started % lanes.size()].start();
    lanes[finished++ % lanes.size()].finish();
  }
  state.SetItemsProcessed(state.iterations() * size.samples);
}

}  // namespace

void add_radar_cases() {
  for (const Size& size : {Size{"paper", 1 << 17, {600, 300}, 200e3, 98e6},
                           {"fm", 1'000'000, {411, 150}, 1e6, 98e6},
                           {"dvbt", 1 << 22, {2048, 512}, 64e6 / 7, 600e6}}) {
    add(std::string("caf/") + size.name,
        [=](benchmark::State& state, Backend backend) { form_map(state, backend, size); });
    add(std::string("radar/") + size.name,
        [=](benchmark::State& state, Backend backend) { detect(state, backend, size, false); });
    add(std::string("cheap-receiver/") + size.name,
        [=](benchmark::State& state, Backend backend) { detect(state, backend, size, true); });
  }
}

}  // namespace wakeline::bench
