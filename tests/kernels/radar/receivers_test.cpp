#include "kernels/radar/chain.hpp"
#include "tests/kernels/backends.hpp"

namespace wakeline::radar {
namespace {

using namespace reference;

/// The chain on channels with the faults of cheap receivers. The noise has a power of 1.
class CheapReceivers : public OnBothBackends {
 protected:
  static constexpr int samples = 1 << 15;
  static constexpr int history = 1000;
  static constexpr Echo aircraft{60.3, 21.4, -20};

  ChainSettings settings{.detection = {samples, {100, 60}, WindowKind::hann, 1e-8, 2},
                         .clutter_delays = 100,
                         .clutter_lead = 16,
                         .phase_block = 64};
  Signal sent = narrow_noise(history + samples + 16, 0.75, 1);

  Signal heard(const std::vector<Echo>& more = {}, unsigned seed = 2) const {
    Signal surveillance = noise(samples, seed);
    for (const Echo& path : {Echo{0, 0, 35}, {9, 0, 22}, aircraft}) add_echo(surveillance, sent, history, path);
    for (const Echo& path : more) add_echo(surveillance, sent, history, path);
    return surveillance;
  }

  ChainResult found_in(const std::vector<Signal>& antennas, IntervalSignals signals = {}) {
    const auto map = poisoned<Complex>(settings.detection.shape.cells());
    const auto own = put(sent);
    std::vector<Buffer<Complex>> buffers;
    for (const Signal& antenna : antennas) signals.surveillance.emplace_back(buffers.emplace_back(put(antenna)).span());
    signals.reference = own.span();
    Chain chain(GetParam(), settings);
    chain.start(signals, map.span(), std::nullopt, stream());
    return chain.finish(stream());
  }

  /// The aircraft is the last target, and as strong as noise in three quarters of the band and Hann's window leave it.
  static void expect_aircraft(const ChainResult& found, std::size_t targets = 1) {
    ASSERT_EQ(found.targets.size(), targets);
    EXPECT_NEAR(found.targets.back().delay, aircraft.delay, 0.15);
    EXPECT_NEAR(found.targets.back().line, aircraft.line, 0.2);
    EXPECT_NEAR(found.targets.back().snr_db, aircraft.level_db + 10 * std::log10(samples / 1.5) - 0.9, 1.6);
  }
};

BOTH_BACKENDS_FOR(CheapReceivers);

TEST_P(CheapReceivers, IdealChannelsGetNoCorrection) {
  const ChainResult found = found_in({heard()});
  expect_aircraft(found);
  EXPECT_EQ(found.receivers.drift, Drift{});
  EXPECT_EQ(found.receivers.phase_wander, 0);
  EXPECT_EQ(found.receivers.surveillance_imbalance.gain_db, 0);
  EXPECT_EQ(found.subtracted_echoes + found.refocused_targets, 0);
}

TEST_P(CheapReceivers, FollowsACarrierThatNoAlignerHasMeasured) {
  const ChainResult found = found_in({drifting(heard(), 1.4 / samples, 0, 0)});
  expect_aircraft(found);
  EXPECT_NEAR(found.receivers.drift.carrier * samples, 1.4, 0.01);
}

TEST_P(CheapReceivers, FollowsAWanderingPhase) {
  const ChainResult found = found_in({wandering(heard(), 1e-3, 3)});
  expect_aircraft(found);
  EXPECT_NEAR(found.receivers.residual_energy / samples, 1.02, 0.06);
}

TEST_P(CheapReceivers, CorrectsTheAlignersClock) {
  const ChainResult found = found_in({drifting(heard(), -0.01, 40e-6, 32)},
                                     {.drift = {-0.01, 35e-6}, .blanks = {{0, 32}, {samples - 32, samples}}});
  expect_aircraft(found);
  EXPECT_NEAR(found.receivers.drift.clock, 40e-6, 0.2e-6);
}

TEST_P(CheapReceivers, BalancesIAndQOfBothChannels) {
  const Signal surveillance = unbalanced(heard(), 0.7, -4);
  sent = unbalanced(sent, -0.5, 3);
  const ChainResult found = found_in({surveillance});
  expect_aircraft(found);
  EXPECT_NEAR(found.receivers.reference_imbalance.gain_db, -0.5, 0.1);
  EXPECT_NEAR(found.receivers.surveillance_imbalance.phase_deg, -4, 0.7);
}

TEST_P(CheapReceivers, CancelsClutterInAFarWindow) {
  expect_aircraft(found_in({heard({{800.5, 0, 30}})}, {.far_windows = {752}}));
}

TEST_P(CheapReceivers, SubtractsAStrongEchoFromBesideAWeakOne) {
  const ChainResult found = found_in({heard({{20.4, 22.6, 25}})});
  expect_aircraft(found, 2);
  EXPECT_EQ(found.subtracted_echoes, 1);
  EXPECT_NEAR(found.targets[0].snr_db, 25 + 10 * std::log10(samples / 1.5) - 1, 2);
}

TEST_P(CheapReceivers, RefocusesATargetThatSweepsAndWalks) {
  constexpr double sweep = -25;
  constexpr double line = -30;
  settings.detection.max_sweep = 40;
  settings.detection.walk_per_line = -0.15;
  Signal echo(samples);
  add_echo(echo, sent, history, {30, 0, -21});
  echo = drifting(echo, 0, 4.5 / samples, 0);
  Signal surveillance = heard();
  for (int n = 0; n < samples; ++n) {
    const double time = static_cast<double>(n) / samples - 0.5;
    surveillance[n] = rounded(exact(surveillance[n]) +
                              exact(echo[n]) * std::polar(1.0, std::numbers::pi * time * (2 * line + sweep * time)));
  }
  const ChainResult found = found_in({surveillance});
  expect_aircraft(found, 2);
  EXPECT_NEAR(found.targets[0].delay, 30, 0.2);
  EXPECT_NEAR(found.targets[0].line, line, 0.25);
  EXPECT_NEAR(found.targets[0].sweep, sweep, 3);
  EXPECT_GT(found.targets[0].snr_db, 20);
}

TEST_P(CheapReceivers, GivesNoRangeOnAPilotTone) {
  for (std::size_t n = 0; n < sent.size(); ++n)
    sent[n] = rounded(std::polar(1.0, std::sin(0.48 * static_cast<double>(n))));
  const ChainResult found = found_in({heard()});
  ASSERT_EQ(found.targets.size(), 1);
  EXPECT_FALSE(found.targets[0].has_range());
  EXPECT_NEAR(found.targets[0].line, aircraft.line, 0.3);
  EXPECT_GT(found.range_ambiguity, 0.99);
}

TEST_P(CheapReceivers, AnArrayGainsItsAntennasAndGivesTheBearing) {
  constexpr double bearing = 0.6;
  settings.array.antennas = {{-0.75, 0}, {-0.25, 0, 1}, {0.25, 0}, {0.75, 0, -2}};
  settings.array.facing = 0;
  settings.array.metres_per_delay = 3000;
  std::vector<Signal> antennas;
  for (const ArrayAntenna& antenna : settings.array.antennas) {
    Signal own = heard({}, 10 + antennas.size());
    const Exact gain =
        std::polar(1.0 + antenna.east, 2 * std::numbers::pi * antenna.east * std::sin(bearing) + antenna.phase);
    for (Complex& value : own) value = rounded(exact(value) * gain);
    antennas.push_back(own);
  }
  const ChainResult found = found_in(antennas);
  ASSERT_EQ(found.targets.size(), 1);
  EXPECT_NEAR(found.targets[0].snr_db, aircraft.level_db + 10 * std::log10(4 * samples / 1.5) - 1, 1.2);
  EXPECT_NEAR(found.targets[0].bearing.deg, bearing * 180 / std::numbers::pi, 3 * found.targets[0].bearing.sigma_deg);
  EXPECT_LT(found.targets[0].bearing.sigma_deg, 1);
}

}  // namespace
}  // namespace wakeline::radar
