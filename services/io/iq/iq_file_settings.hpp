#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/device/settings.hpp"
#include "services/formats/sigmf/sample_file.hpp"

namespace wakeline {

/// Reads ISO 8601, seconds since 1970 or "now", and returns nothing for empty text. Throws InputError.
std::optional<std::int64_t> parse_start_time(const std::string& text);

struct IqFileSettings {
  std::vector<std::string> path;
  std::string format;
  int channels = 1;
  int channel_block_samples = 0;
  std::optional<double> rate;
  std::optional<double> frequency;
  std::string start_time;
  double full_scale = 1;
  std::string several_files = "auto";
  bool allow_cut_off = false;
  bool allow_uncalibrated = false;
  int bunch_samples = 0;
  int repeat = 1;

  void declare(SettingList& list);
  void check() const;

  /// Opens every file, with these settings laid over its metadata. All have one rate. Throws InputError.
  std::vector<SampleFile> open(const StillWorking& still_working) const;
};

}  // namespace wakeline
