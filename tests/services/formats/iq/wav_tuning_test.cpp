#include "services/formats/iq/wav_tuning.hpp"

#include "tests/input_files.hpp"

namespace wakeline {
namespace {

/// This is 2026-01-31T12:00:05Z.
constexpr std::int64_t noon_ns = 1'769'860'805'000'000'000;

std::string binary_auxi(std::uint16_t month, std::uint32_t frequency_hz, std::uint16_t millisecond = 25) {
  const std::array<std::uint16_t, 8> time{2026, month, 6, 31, 12, 0, 5, millisecond};
  return bytes_of_values(time, time, frequency_hz);
}

TEST(WavTuning, ReadsTheBinaryChunk) {
  const WavTuning tuning = tuning_in_auxi(binary_auxi(1, 3'000'000'000));
  EXPECT_EQ(tuning.frequency_hz, 3e9);
  EXPECT_EQ(tuning.start_ns, noon_ns + 25'000'000);
  EXPECT_EQ(tuning_in_auxi(binary_auxi(1, 1, 1000)).start_ns, noon_ns + 1'000'000'000);
}

TEST(WavTuning, LeavesOutWhatMakesNoSense) {
  for (const std::string& chunk :
       {binary_auxi(13, 0), binary_auxi(1, 5).substr(0, 35), std::string("<?xml version"), std::string()}) {
    EXPECT_FALSE(tuning_in_auxi(chunk).frequency_hz);
    EXPECT_FALSE(tuning_in_auxi(chunk).start_ns);
  }
}

TEST(WavTuning, ReadsXmlOfEitherWidth) {
  for (const std::string time : {R"(CurrentTimeUTC="31-01-2026 12:00:05")", R"(UTCSeconds="1769860805")"}) {
    const std::string narrow =
        R"(<?xml version="1.0"?><SDR-XML-Root><Definition RadioCenterFreq="5800000000" )" + time + "/></SDR-XML-Root>";
    std::string wide;
    for (const char letter : narrow) wide += {letter, '\0'};
    for (const std::string& chunk : {narrow, wide, "\xff\xfe" + wide}) {
      const WavTuning tuning = tuning_in_auxi(chunk + std::string(6, '\0'));
      EXPECT_EQ(tuning.frequency_hz, 5.8e9);
      EXPECT_EQ(tuning.start_ns, noon_ns);
    }
  }
}

TEST(WavTuning, ReadsTheNamesThatRecordersGive) {
  for (const char* name : {"SDRSharp_20260131_120005Z_98500000Hz_IQ.wav", "HDSDR_20260131_120005Z_98500kHz_RF.wav",
                           "7MHz/baseband_98500000Hz_12-00-05_31-01-2026.wav", "31-Jan-2026 120005.012 98.500MHz.wav",
                           "98,5 MHZ at 2400kHz.WAV"})
    EXPECT_EQ(tuning_in_name(name, 2.4e6).frequency_hz, 98.5e6) << name;
  EXPECT_EQ(tuning_in_name("SDRSharp_20260131_120005Z_98500000Hz_IQ.wav", 1).start_ns, noon_ns);
  EXPECT_FALSE(tuning_in_name("SDRuno_20260131_120005_98500kHz.wav", 1).start_ns);
  for (const char* name : {"capture.wav", "98MHz_200kHz.wav", "98.500.000Hz.wav"})
    EXPECT_FALSE(tuning_in_name(name, 2.4e6).frequency_hz) << name;
}

}  // namespace
}  // namespace wakeline
