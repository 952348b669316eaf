#pragma once

#include <string>
#include <vector>

#include "services/formats/sigmf/recording.hpp"

namespace wakeline {

/// Describes the data frames that a KrakenSDR's firmware, HeIMDALL, wrote into these files. Its recorder starts a file
/// for each frame, so the files are joined in the order of their times. Frames that the firmware marks as not
/// calibrated are left out, unless they are allowed. Throws InputError.
Recording read_kraken(std::vector<std::string> paths, bool allow_uncalibrated, const StillWorking& still_working);

}  // namespace wakeline
