#include "kernels/radar/fir.hpp"

#include <numbers>

#include "tests/kernels/backends.hpp"

namespace wakeline::radar {
namespace {

using namespace reference;

using Fir = OnBothBackends;
BOTH_BACKENDS_FOR(Fir);

/// Filters `count` samples of a stream from `first`, with zeros before its start.
template <class Sample>
std::vector<Sample> filtered(FirFilter& filter, const std::vector<Sample>& signal, int first, int count, int skip,
                             Stream& stream) {
  std::vector<Sample> padded(filter.blocks().history);
  padded.insert(padded.end(), signal.begin(), signal.end());
  const auto input = upload(stream.backend(), padded);
  const Buffer<Sample> output(stream.backend(), filter.output_size(count, skip));
  filter.apply(input.span().subspan(first, filter.blocks().history + count), skip, output.span(), stream);
  return download(output.span(), stream);
}

template <class Sample>
void expect_convolution(const std::vector<Sample>& signal, const Signal& taps, int decimation, int skip,
                        Stream& stream) {
  FirFilter filter(stream.backend(), taps, decimation);
  const auto got = filtered(filter, signal, 0, static_cast<int>(signal.size()), skip, stream);
  ASSERT_EQ(got.size(), (signal.size() - skip + decimation - 1) / decimation);
  const int step = 1 + static_cast<int>(got.size() * taps.size() / 20'000'000);
  std::vector<Exact> wanted;
  for (std::size_t i = 0; i < got.size(); i += step)
    wanted.push_back(convolution_at(signal, taps, skip + i * decimation));
  EXPECT_LT(relative_error(got.data(), wanted, step), 2e-6) << taps.size() << " taps, 1 in " << decimation;
}

Signal real_taps(int count) {
  Signal taps = noise(count, 7);
  for (Complex& tap : taps) tap.im = 0;
  return taps;
}

TEST_P(Fir, IsTheCausalConvolutionAtEveryBlockSize) {
  for (const int taps : {1, 2, 33, 128, 129, 512, 1000, 3584, 8192, 8193, 65536}) {
    const Signal signal = noise(20'011 + 8 * taps, taps);
    expect_convolution(signal, noise(taps, 3), 1, 0, stream());
    expect_convolution(real_parts(signal), real_taps(taps), 1, 0, stream());
  }
}

TEST_P(Fir, TakesSilenceThatIsLeftOutForZeros) {
  const Signal signal = noise(30'000, 1);
  const auto input = upload(GetParam(), signal);
  for (const int taps : {33, 3584, 9000}) {
    FirFilter filter(GetParam(), noise(taps, 3), 1);
    const Buffer<Complex> output(GetParam(), signal.size());
    filter.apply(input.span(), 0, output.span(), stream(), filter.blocks().history);
    EXPECT_TRUE(same_bytes(download(output.span(), stream()),
                           filtered(filter, signal, 0, static_cast<int>(signal.size()), 0, stream())));
  }
}

TEST_P(Fir, KeepsEveryMthSampleFromTheOneAskedFor) {
  const Signal signal = noise(50'000, 1);
  for (const auto& [taps, decimation, skip] :
       {std::tuple{63, 7, 0}, {63, 7, 6}, {600, 2, 1}, {5, 3000, 1234}, {9000, 12, 5}}) {
    expect_convolution(signal, noise(taps, 3), decimation, skip, stream());
    expect_convolution(real_parts(signal), real_taps(taps), decimation, skip, stream());
  }
}

TEST_P(Fir, TakesAnInputShorterThanItsTaps) { expect_convolution(noise(3, 1), noise(500, 2), 1, 0, stream()); }

TEST_P(Fir, TakesMoreBlocksThanOneGroupHolds) {
  expect_convolution(noise(2'000'000, 1), noise(9000, 2), 1, 0, stream());
}

TEST_P(Fir, GivesTheSameBytesWhereverItIsCutOnItsGranule) {
  for (const int taps : {40, 3000, 9000}) {
    FirFilter filter(GetParam(), real_taps(taps), 1);
    const int granule = filter.blocks().granule();
    const int count = 3 * granule + 17;
    const auto signal = real_parts(noise(count, 4));
    auto pieces = filtered(filter, signal, 0, granule, 0, stream());
    std::ranges::copy(filtered(filter, signal, granule, count - granule, 0, stream()), std::back_inserter(pieces));
    EXPECT_TRUE(same_bytes(pieces, filtered(filter, signal, 0, count, 0, stream()))) << taps;
  }
}

TEST(LowPass, IsFlatThenHalfThenEightyDecibelsDown) {
  for (const auto& [cutoff, transition] : {std::pair{0.1, 0.04}, {0.004, 0.001}, {0.35, 0.14}}) {
    const Signal taps = design_low_pass(cutoff, transition);
    const auto gain = [&](double frequency) {
      Exact sum;
      for (std::size_t k = 0; k < taps.size(); ++k)
        sum += exact(taps[k]) * std::polar(1.0, 2 * std::numbers::pi * frequency * static_cast<double>(k));
      return std::abs(sum);
    };
    EXPECT_NEAR(gain(cutoff), 0.5, 1e-3);
    for (int i = 0; i <= 200; ++i) {
      EXPECT_NEAR(gain((cutoff - transition / 2) * i / 200), 1, 3e-4);
      EXPECT_LT(gain(cutoff + transition * (0.5 + i / 400.0)), 1e-4) << cutoff << " " << i;
    }
  }
}

}  // namespace
}  // namespace wakeline::radar
