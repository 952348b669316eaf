#include <thread>

#include "common/device/batcher.hpp"
#include "kernels/radar/chain.hpp"
#include "tests/kernels/backends.hpp"

namespace wakeline::radar {
namespace {

using namespace reference;

/// Stations differ in their maps, their solvers and their receivers' faults, so their passes differ too.
class BatchedStation {
 public:
  struct Outcome {
    std::vector<Complex> map;
    std::vector<Target> targets;
  };

  explicit BatchedStation(int number) : number_(number) {
    const std::size_t sent_samples = settings_.history() + samples + settings_.lead();
    const Signal sent = narrow_noise(sent_samples, 0.75, number + 1);
    Signal heard = noise(samples, number + 100);
    for (const Echo& echo : {Echo{0, 0, 40}, {delay(), 20.4, number % 4 == 1 ? 10. : -10.}})
      add_echo(heard, sent, settings_.history(), echo);
    if (number % 3 == 2) {
      drift_ = {2e-4, 10e-6};
      heard = unbalanced(wandering(drifting(heard, drift_.carrier, drift_.clock, 96), 5e-4, 3), 0.5, 3);
    }
    reference_ = upload(Backend::cuda, sent);
    surveillance_ = upload(Backend::cuda, heard);
  }

  double delay() const { return 30.3 + 5 * number_; }

  Outcome run(Stream& stream) const {
    const Buffer<Complex> map(Backend::cuda, settings_.detection.shape.cells());
    Chain chain(Backend::cuda, settings_);
    chain.start({reference_.span(), {surveillance_.span()}, drift_}, map.span(), std::nullopt, stream);
    std::vector<Target> targets = chain.finish(stream).targets;
    return {download(map.span(), stream), std::move(targets)};
  }

 private:
  static constexpr int samples = 1 << 15;
  int number_;
  ChainSettings settings_{.detection = {samples, {200, 50 + 3 * number_}, WindowKind::hann, 1e-8, 2},
                          .clutter_delays = number_ % 7 == 0 ? 1100 : 200,
                          .clutter_lead = 16};
  Drift drift_;
  Buffer<Complex> reference_;
  Buffer<Complex> surveillance_;
};

class RadarBatch : public OnBothBackends {};

INSTANTIATE_TEST_SUITE_P(, RadarBatch, testing::Values(Backend::cuda), [](const auto&) { return "cuda"; });

TEST_P(RadarBatch, EachStationHasItsEchoAndTheBytesOfARunOnItAlone) {
  std::vector<BatchedStation> stations;
  while (stations.size() < gpu::max_batch + 5) stations.emplace_back(static_cast<int>(stations.size()));
  std::size_t largest = 0;
  Batcher batcher(1, [&](const std::vector<std::span<const gpu::Operation>>& lists, int) {
    // The other stations meanwhile gather for the next batch.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    largest = std::max(largest, lists.size());
    gpu::merge_operations(lists, stream().cuda(), gpu::launch_together);
    stream().wait();
  });
  std::vector<BatchedStation::Outcome> together(stations.size());
  std::vector<std::jthread> lanes;
  for (std::size_t i = 0; i < stations.size(); ++i) {
    lanes.emplace_back([&, i] {
      Stream own(Backend::cuda);
      const Buffer<std::byte> pinned(Memory::pinned, gpu::HeldWork::usual_pinned_bytes);
      gpu::HeldWork held(std::bind_front(&Batcher::run, &batcher), pinned.span());
      held.hold(own.cuda(), [&] { together[i] = stations[i].run(own); });
    });
  }
  lanes.clear();

  EXPECT_GT(largest, 1);
  for (std::size_t i = 0; i < stations.size(); ++i) {
    const BatchedStation::Outcome alone = stations[i].run(stream());
    EXPECT_TRUE(same_bytes(together[i].map, alone.map)) << i;
    EXPECT_TRUE(same_bytes(together[i].targets, alone.targets)) << i;
    EXPECT_THAT(together[i].targets,
                testing::Contains(testing::Field(&Target::delay, testing::DoubleNear(stations[i].delay(), 0.2))));
  }
}

}  // namespace
}  // namespace wakeline::radar
