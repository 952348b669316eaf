#include "kernels/radar/clutter/clutter.hpp"

#include "tests/kernels/backends.hpp"

namespace wakeline::radar {
namespace {

using namespace reference;

class Clutter : public OnBothBackends {
 protected:
  Signal cancelled(const ClutterSettings& settings, const Signal& reference, const Signal& surveillance) {
    const auto residual = poisoned<Complex>(settings.samples);
    const auto first = put(reference);
    const auto second = put(surveillance);
    ClutterCanceller canceller(GetParam(), settings);
    canceller.cancel(first.span(), second.span(), residual.span(), stream());
    return get(residual);
  }
};

BOTH_BACKENDS_FOR(Clutter);

/// Clutter at the nearest, a middle and the farthest tap, over noise of power 1.
Signal cluttered(const Signal& reference, int taps, double direct_db) {
  Signal surveillance = noise(reference.size() - taps + 1, 9);
  for (const auto& [delay, level_db] : {std::pair{0, 0}, {taps / 2, -6}, {taps - 1, -12}}) {
    add_echo(surveillance, reference, taps - 1, {static_cast<double>(delay), 0, direct_db + level_db});
  }
  return surveillance;
}

TEST_P(Clutter, LeavesTheLeastSquaresResidualOfEachSegment) {
  for (const auto& [taps, segments] : {std::pair{1, 1}, {2, 1}, {32, 1}, {70, 3}, {31, 16}}) {
    constexpr int samples = 4801;
    const Signal reference = noise(samples + taps - 1, 1);
    const Signal surveillance = cluttered(reference, taps, 30);
    std::vector<Exact> wanted;
    for (int segment = 1; segment <= segments; ++segment) {
      const std::size_t first = wanted.size();
      const std::size_t count = (segment * samples + segments - 1) / segments - first;
      std::ranges::copy(least_squares_residual(std::span(reference).subspan(first, count + taps - 1),
                                               std::span(surveillance).subspan(first, count)),
                        std::back_inserter(wanted));
    }
    EXPECT_LT(relative_error(cancelled({samples, taps, segments}, reference, surveillance).data(), wanted), 2e-4)
        << taps;
  }
}

TEST_P(Clutter, ReachesTheLeastSquaresPowerOnAnIllConditionedReference) {
  constexpr int taps = 48;
  const Signal reference = narrow_noise(20'000 + taps - 1, 0.2, 1);
  const Signal surveillance = cluttered(reference, taps, 50);
  double least = 0;
  for (const Exact& value : least_squares_residual(reference, surveillance)) least += std::norm(value) / 20'000;
  EXPECT_NEAR(mean_power(cancelled({20'000, taps}, reference, surveillance)), least, 0.01 * least);
}

/// A fit with T taps also takes T/N of the noise.
TEST_P(Clutter, CancelsSixtyDecibelsDownToTheNoiseWithAnyNumberOfTaps) {
  for (const int taps : {511, 512, 616, 1023, 1024, 1089, 2064, 4096}) {
    constexpr int samples = 60'000;
    const Signal reference = noise(samples + taps - 1, 1);
    EXPECT_NEAR(mean_power(cancelled({samples, taps}, reference, cluttered(reference, taps, 60))),
                1 - 1.0 * taps / samples, 0.015)
        << taps;
  }
}

TEST_P(Clutter, BatchesFollowClutterThatDrifts) {
  const Signal reference = noise(64'015, 1);
  Signal surveillance(64'000);
  add_echo(surveillance, reference, 15, {3, 0.2, 0});
  // A phase that turns evenly by θ leaves θ²/12 of the power.
  const double whole = std::pow(0.2 * 2 * M_PI, 2) / 12;
  EXPECT_NEAR(mean_power(cancelled({64'000, 16, 1}, reference, surveillance)), whole, 0.1 * whole);
  EXPECT_NEAR(mean_power(cancelled({64'000, 16, 16}, reference, surveillance)), whole / 256, 0.1 * whole / 256);
}

TEST_P(Clutter, LeavesTheSignalAloneWhenTheReferenceIsSilent) {
  const Signal surveillance = noise(5000, 1);
  EXPECT_TRUE(same_bytes(cancelled({5000, 40}, Signal(5039), surveillance), surveillance));
}

TEST_P(Clutter, CancelsAPureCarrierEvenWithNoLoading) {
  for (const int taps : {300, 1100}) {
    Signal reference;
    for (int n = 1; n < 40'000 + taps; ++n) reference.push_back(rounded(std::polar(1.0, 0.3 * n)));
    EXPECT_NEAR(mean_power(cancelled({40'000, taps, 1, 0}, reference, cluttered(reference, taps, 30))), 1, 0.05)
        << taps;
  }
}

TEST_P(Clutter, EachSegmentHasWeightsOfItsOwnWithManyTaps) {
  constexpr int taps = 1100;
  const Signal reference = noise(60'000 + taps - 1, 1);
  Signal surveillance = cluttered(reference, taps, 50);
  for (int n = 20'000; n < 40'000; ++n) surveillance[n] = surveillance[n] * -1.F;
  EXPECT_NEAR(mean_power(cancelled({60'000, taps, 3}, reference, surveillance)), 1 - 3.0 * taps / 60'000, 0.015);
}

TEST_P(Clutter, ALongIntervalIsCancelledAsDeeplyInEachSegment) {
  constexpr int taps = 300;
  constexpr int samples = 600'000;
  const Signal reference = noise(samples + taps - 1, 1);
  Signal surveillance = cluttered(reference, taps, 60);
  for (int n = samples / 2; n < samples; ++n) surveillance[n] = surveillance[n] * -1.F;
  EXPECT_NEAR(mean_power(cancelled({samples, taps, 2}, reference, surveillance)), 1 - 2.0 * taps / samples, 0.005);
}

}  // namespace
}  // namespace wakeline::radar
