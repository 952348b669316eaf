#include "tests/bench/cases.hpp"
#include "tests/reference/air_traffic.hpp"

namespace wakeline::bench {
namespace {

/// A minute from a cold start, in which all 50 aircraft must first be found.
void busy_sky_case(benchmark::State& state) {
  constexpr double duration_s = 60;
  const reference::AirTraffic traffic({.stations = reference::AirScene::ring(6), .aircraft = 50, .false_alarms = 10},
                                      duration_s);
  std::vector<std::vector<tracking::AircraftEstimate>> seconds;
  for ([[maybe_unused]] auto iteration : state) seconds = locate_each_second(traffic, traffic.scans());
  state.counters["times_real_time"] = {duration_s, benchmark::Counter::kIsIterationInvariantRate};
  const reference::AirScore score = score_aircraft(traffic, seconds, 10);
  if (score.tracked < 0.95 || score.false_fraction > 0.02) state.SkipWithError("aircraft are missing, or tracks false");
}

/// Counts the false tracks of three stations over 100 skies. Its time says nothing.
void ghosts_case(benchmark::State& state) {
  constexpr unsigned first_seed = 1001;
  constexpr unsigned skies = 100;
  reference::AirScore sum;
  for ([[maybe_unused]] auto iteration : state) {
    for (unsigned seed = first_seed; seed < first_seed + skies; ++seed) {
      const reference::AirScore score = reference::score_fading_sky(3, static_cast<int>(state.range(0)), seed);
      sum.track_numbers += score.track_numbers;
      sum.false_tracks += score.false_tracks;
      sum.tracked += score.tracked;
    }
  }
  state.counters["tracks"] = static_cast<double>(sum.track_numbers);
  state.counters["false_tracks"] = static_cast<double>(sum.false_tracks);
  state.counters["tracked"] = sum.tracked / skies;
}

}  // namespace

/// The trackers have no CUDA back end.
void add_locate_cases() {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
  benchmark::RegisterBenchmark("cpu/locate/busy", busy_sky_case)->Unit(benchmark::kMillisecond)->UseRealTime();
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
  benchmark::RegisterBenchmark("accuracy/locate/ghosts", ghosts_case)
      ->Arg(8)
      ->Arg(20)
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
}

}  // namespace wakeline::bench
