// A SoapySDR driver, `driver=wakeline`, that plays a file of two interleaved channels in real time and applies the
// gains. Its arguments: file; serial, which makes it a dongle with that one channel; timed; and overflow, a sample at
// which it loses a tenth of a second.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <fstream>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

class FileRadio : public SoapySDR::Device {
 public:
  explicit FileRadio(SoapySDR::Kwargs arguments)
      : file_(arguments["file"], std::ios::binary),
        is_dongle_(arguments.contains("serial")),
        is_timed_(arguments.contains("timed")),
        first_channel_(is_dongle_ ? std::stoul(arguments["serial"]) : 0),
        overflow_(arguments.contains("overflow") ? std::stoll(arguments["overflow"]) : -1) {}

  std::size_t getNumChannels(int /*direction*/) const override { return is_dongle_ ? 1 : 2; }
  std::vector<std::string> listAntennas(int, std::size_t) const override { return {"A", "B"}; }
  void setSampleRate(int, std::size_t, double rate_hz) override { rate_hz_ = std::min(rate_hz, 1e7); }
  double getSampleRate(int, std::size_t) const override { return rate_hz_; }
  void setFrequency(int, std::size_t channel, double hz, const SoapySDR::Kwargs&) override { hz_.at(channel) = hz; }
  double getFrequency(int, std::size_t channel) const override { return hz_.at(channel); }
  SoapySDR::RangeList getFrequencyRange(int, std::size_t) const override { return {{24e6, 1.7e9}}; }
  void setGain(int, std::size_t channel, double db) override { db_.at(channel) = db; }
  double getGain(int, std::size_t channel) const override { return db_.at(channel); }
  SoapySDR::Range getGainRange(int, std::size_t) const override { return {0, 50}; }

  SoapySDR::Stream* setupStream(int, const std::string&, const std::vector<std::size_t>& channels,
                                const SoapySDR::Kwargs&) override {
    channels_ = channels.size();
    return reinterpret_cast<SoapySDR::Stream*>(this);
  }

  int activateStream(SoapySDR::Stream*, int, long long, std::size_t) override {
    start_ = Clock::now();
    return 0;
  }

  int readStream(SoapySDR::Stream*, void* const* buffers, std::size_t most, int& flags, long long& time_ns,
                 long /*timeout_us*/) override {
    if (next_ == overflow_) {
      next_ += std::llround(rate_hz_ / 10);
      return SOAPY_SDR_OVERFLOW;
    }
    std::vector<std::array<std::complex<float>, 2>> block(std::min<std::size_t>(most, 1000));
    const auto bytes = static_cast<std::streamsize>(sizeof block[0]);
    file_.seekg(next_ * bytes).read(reinterpret_cast<char*>(block.data()), std::ssize(block) * bytes);
    if (!file_) return SOAPY_SDR_STREAM_ERROR;
    for (std::size_t channel = 0; channel < channels_; ++channel) {
      const auto gain = static_cast<float>(std::pow(10, db_.at(channel) / 20));
      for (std::size_t i = 0; i < block.size(); ++i)
        static_cast<std::complex<float>*>(buffers[channel])[i] = gain * block[i].at(first_channel_ + channel);
    }
    flags = is_timed_ ? SOAPY_SDR_HAS_TIME : 0;
    time_ns = 5'000'000'000 + std::llround(1e9 * static_cast<double>(next_) / rate_hz_);
    next_ += std::ssize(block);
    std::this_thread::sleep_until(start_ + std::chrono::duration<double>(static_cast<double>(next_) / rate_hz_));
    return static_cast<int>(block.size());
  }

 private:
  std::ifstream file_;
  bool is_dongle_;
  bool is_timed_;
  std::size_t first_channel_;
  std::int64_t overflow_;
  std::size_t channels_ = 0;
  double rate_hz_ = 0;
  std::array<double, 2> hz_{};
  std::array<double, 2> db_{};
  Clock::time_point start_;
  std::int64_t next_ = 0;
};

const SoapySDR::Registry entry(
    "wakeline",
    [](const SoapySDR::Kwargs& arguments) { return SoapySDR::KwargsList(arguments.count("file"), arguments); },
    [](const SoapySDR::Kwargs& arguments) -> SoapySDR::Device* { return new FileRadio(arguments); },
    SOAPY_SDR_ABI_VERSION);

}  // namespace
