#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/formats/sigmf/recording.hpp"

namespace wakeline {

/// What the user says of the samples.
struct RawLayout {
  std::optional<SampleType> type;  ///< It also takes the place of the type that a file declares.
  int channels = 1;
  int block_samples = 0;            ///< It is 0 unless the user gave it.
  bool allow_uncalibrated = false;  ///< KrakenSDR frames are used even if their channels are not matched.
};

/// Whether the input gives its own type and channels, as all but raw samples do.
bool describes_itself(const std::string& path);

/// Describes the inputs, of any format, in the order of their channels. Throws InputError.
std::vector<Recording> describe_recordings(const std::vector<std::string>& paths, const RawLayout& layout,
                                           const StillWorking& still_working);

}  // namespace wakeline
