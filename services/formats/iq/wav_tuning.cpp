#include "services/formats/iq/wav_tuning.hpp"

#include <cstring>
#include <filesystem>
#include <pugixml.hpp>
#include <regex>
#include <set>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "common/base/time.hpp"

namespace wakeline {
namespace {

/// This is the SYSTEMTIME of Windows.
struct AuxiTime {
  std::uint16_t year, month, weekday, day, hour, minute, second, millisecond;
};

/// More fields follow, which differ between programs.
struct BinaryAuxi {
  AuxiTime start;
  AuxiTime stop;
  std::uint32_t frequency_hz;
};

std::optional<std::int64_t> time_if_valid(const std::string& text) {
  const auto time = parse_time(text);
  return time ? std::optional(time->ns) : std::nullopt;
}

std::optional<double> frequency_if_valid(double hz) { return hz > 0 && hz <= 1e15 ? std::optional(hz) : std::nullopt; }

WavTuning tuning_in_xml(std::string_view text, pugi::xml_encoding encoding) {
  pugi::xml_document document;
  // The chunk is padded, and what was parsed before a fault stays in the document.
  document.load_buffer(text.data(), text.size(), pugi::parse_default, encoding);
  const auto attribute = [&](const char* name) {
    return document.find_node([&](pugi::xml_node node) { return !node.attribute(name).empty(); }).attribute(name);
  };
  WavTuning tuning{.frequency_hz = frequency_if_valid(attribute("RadioCenterFreq").as_double())};
  // A long recording is split into files, and this is the start of the present one.
  static const std::regex day_first(R"((\d\d)-(\d\d)-(\d{4}))");
  tuning.start_ns = time_if_valid(std::regex_replace(attribute("CurrentTimeUTC").value(), day_first, "$3-$2-$1"));
  if (const auto seconds = attribute("UTCSeconds").as_llong();
      !tuning.start_ns && seconds > 0 && seconds < 7'000'000'000)
    tuning.start_ns = seconds * 1'000'000'000;
  return tuning;
}

}  // namespace

WavTuning tuning_in_auxi(std::string_view chunk) {
  using namespace std::string_view_literals;
  // The binary form starts with a year, and no year since 1970 starts like these.
  if (chunk.starts_with("<\0"sv) || chunk.starts_with("\xff\xfe")) return tuning_in_xml(chunk, pugi::encoding_utf16_le);
  if (chunk.starts_with("<?") || chunk.starts_with("<S") || chunk.starts_with("\xef\xbb\xbf"))
    return tuning_in_xml(chunk, pugi::encoding_utf8);
  BinaryAuxi auxi{};
  if (chunk.size() < sizeof auxi) return {};
  std::memcpy(&auxi, chunk.data(), sizeof auxi);
  const AuxiTime& at = auxi.start;
  WavTuning tuning{.frequency_hz = frequency_if_valid(auxi.frequency_hz)};
  const auto second_ns = time_if_valid(
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", at.year, at.month, at.day, at.hour, at.minute, at.second));
  // A recorder that rounds to the nearest millisecond may write 1000.
  if (second_ns && at.millisecond <= 1000) tuning.start_ns = *second_ns + std::int64_t{at.millisecond} * 1'000'000;
  return tuning;
}

WavTuning tuning_in_name(const std::string& path, double rate_hz) {
  static const std::regex frequency(R"((?:^|[^\d.,])(\d+(?:[.,]\d+)?) ?([kmg]?)hz)");
  static const std::regex utc(R"(\d{8}[_t]\d{6}z)");
  const std::string name = lower_case(std::filesystem::path(path).filename().string());
  std::set<double> found;
  for (std::sregex_iterator match(name.begin(), name.end(), frequency); match != std::sregex_iterator(); ++match) {
    const std::string prefix = match->str(2);
    const int exponent = prefix.empty() ? 0 : 3 + 3 * static_cast<int>(std::string_view("kmg").find(prefix));
    found.insert(parse_number(fmt::format("{}e{}", replaced(match->str(1), ",", "."), exponent)).value_or(0));
  }
  found.erase(rate_hz);
  std::smatch time;
  return {found.size() == 1 ? frequency_if_valid(*found.begin()) : std::nullopt,
          std::regex_search(name, time, utc) ? time_if_valid(time.str()) : std::nullopt};
}

}  // namespace wakeline
