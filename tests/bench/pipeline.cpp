#include "common/link/array_view.hpp"
#include "kernels/tracks/score.hpp"
#include "tests/bench/cases.hpp"
#include "tests/bench/daemons.hpp"
#include "tests/reference/signals.hpp"
#include "tests/reference/streams.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline::bench {
namespace {

using namespace reference;

constexpr int samples = 1 << 22;
constexpr Echo target{300, 77, -25};
constexpr int offset = 1000;

MemoryFile as_ci16(const Signal& signal, float scale) {
  std::vector<std::int16_t> parts;
  for (const Complex& value : signal) {
    for (const float part : {value.re, value.im}) parts.push_back(static_cast<std::int16_t>(std::lrint(part * scale)));
  }
  return MemoryFile(std::as_bytes(std::span(parts)));
}

bool has_target(const v1::Detections& message) {
  return std::ranges::any_of(message.detections(), [](const v1::Detection& found) {
    return std::hypot(found.delay_samples() - target.delay, found.doppler_hz() - target.line) < 0.5;
  });
}

/// The rate is one interval a second, so that lines are hertz. The clock runs at the subscriber, over intervals in
/// mid-stream, so that neither starting up nor what the queues held at the start counts.
void radar_pipeline(benchmark::State& state, Backend backend) {
  const int timed = backend == Backend::cuda ? 256 : 8;
  const int untimed = backend == Backend::cuda ? 16 : 4;
  const Signal reference = noise(samples, 1);
  Signal surveillance = noise(samples, 2);
  for (const Echo& echo : {Echo{0, 0, 30}, target}) add_echo(surveillance, reference, 0, echo);
  std::ranges::rotate(surveillance, surveillance.end() - offset);
  const MemoryFile first = as_ci16(reference, 4000);
  const MemoryFile second = as_ci16(surveillance, 100);
  const std::string devices =
      fmt::format(R"(
source = {{ type = "iq-file", path = ["{}", "{}"], format = "ci16_le", rate = {}, repeat = {} }}
radar = {{ type = "radar", input = "source", cpi_samples = {}, delays = 2048, max_doppler = 512, backend = "{}" }})",
                  first.path(), second.path(), samples, timed + 2 * untimed, samples, name_of(backend));

  for ([[maybe_unused]] const auto iteration : state) {
    std::vector<Clock::time_point> arrivals;
    const bool whole = run_daemons(devices, "radar.detections", [&](const Bunch& bunch) {
      if (has_target(bunch.body<v1::Detections>())) arrivals.push_back(Clock::now());
    });
    if (!whole || std::ssize(arrivals) != timed + 2 * untimed) {
      state.SkipWithError("the run failed, or missed the target");
      return;
    }
    state.SetIterationTime(std::chrono::duration<double>(arrivals[untimed + timed] - arrivals[untimed]).count());
  }
  state.SetItemsProcessed(std::int64_t{timed} * samples);
}

/// Scores the tracks that lie in one lap of the stream.
tracks::Score score_lap(const HitStream& stream, const std::vector<Bunch>& bunches, std::size_t lap) {
  tracks::Scorer scorer;
  for (const tracks::TrueHit& hit : stream.hits) scorer.add(hit);
  for (const Bunch& bunch : bunches) {
    const ArrayView counts(bunch, "hit_counts");
    const ArrayView all_rows(bunch, "rows");
    for (std::size_t first = 0; const std::size_t count : counts.values<std::size_t>(counts.size())) {
      std::vector<std::int64_t> rows(count);
      all_rows.read(std::exchange(first, first + count), std::span(rows));
      if (rows[0] / stream.hits.size() != lap) continue;
      std::vector<std::uint32_t> tubes;
      for (std::int64_t& row : rows) tubes.push_back(stream.hits[row %= std::ssize(stream.hits)].tube);
      scorer.add(rows, tubes.data(), {});
    }
  }
  return scorer.finish();
}

/// The source repeats one lap of events. As for the radar, the clock runs at the subscriber in mid-stream.
void tracks_pipeline(benchmark::State& state, Backend backend) {
  const int lap_events = backend == Backend::cuda ? 50'000 : 5'000;
  const int timed = backend == Backend::cuda ? 20 : 8;
  const int untimed = backend == Backend::cuda ? 10 : 2;
  const HitStream stream(backend, lap_events, 2e6);
  std::vector<std::uint32_t> records;
  for (const tracks::TrueHit& hit : stream.hits)
    records.insert(records.end(), {static_cast<std::uint32_t>(hit.time_ns), 0, hit.tube});
  const MemoryFile hits(std::as_bytes(std::span(records)));
  const std::string devices = fmt::format(R"(
source = {{ type = "hit-file", path = "{}", format = "packed", repeat = {} }}
tracks = {{ type = "tracks", input = "source", method = "triplet", backend = "{}" }})",
                                          hits.path(), timed + 2 * untimed, name_of(backend));
  const std::int64_t lap_hits = std::ssize(stream.hits);

  for ([[maybe_unused]] const auto iteration : state) {
    std::map<std::int64_t, Clock::time_point> arrivals;
    std::vector<Bunch> kept;
    const bool whole = run_daemons(devices, "tracks.arrays", [&](const Bunch& bunch) {
      const std::int64_t position = bunch.header.position();
      if (bunch.header.sequence() == arrivals.size()) arrivals[position] = Clock::now();
      if (position < 2 * lap_hits) kept.push_back(bunch);
    });
    const tracks::Score score = score_lap(stream, kept, 1);
    const auto first = arrivals.lower_bound(untimed * lap_hits);
    const auto last = arrivals.lower_bound((untimed + timed) * lap_hits);
    if (!whole || last == arrivals.end() || !(score.found > 0.85))
      return state.SkipWithError("the run failed, missed a bunch, or found too few particles");
    const double laps = static_cast<double>(last->first - first->first) / static_cast<double>(lap_hits);
    state.SetIterationTime(std::chrono::duration<double>(last->second - first->second).count() * timed / laps);
    state.counters["found"] = score.found;
    state.counters["ghosts"] = score.ghosts;
  }
  state.SetItemsProcessed(std::int64_t{timed} * lap_events);
}

}  // namespace

void add_pipeline_cases() {
  add("pipeline/radar", radar_pipeline, true);
  add("pipeline/tracks", tracks_pipeline, true);
}

}  // namespace wakeline::bench
