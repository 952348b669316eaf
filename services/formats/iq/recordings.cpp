#include "services/formats/iq/recordings.hpp"

#include <algorithm>
#include <filesystem>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "services/formats/iq/kraken.hpp"
#include "services/formats/iq/wav.hpp"
#include "services/formats/sigmf/sigmf.hpp"
#include "services/formats/sigmf/sigmf_archive.hpp"
#include "services/formats/sigmf/signature.hpp"

namespace wakeline {
namespace {

bool has_ending(const std::string& path, std::string_view ending) { return lower_case(path).ends_with(ending); }

bool holds_kraken_frames(const std::string& path) {
  // A recorder that is interrupted may leave its last file empty.
  if (std::error_code unreadable; has_ending(path, ".iqf") && std::filesystem::file_size(path, unreadable) < 4)
    return true;
  return !sigmf_metadata_path(path) && signature_of_file(path).kind == Signature::Kind::kraken;
}

[[noreturn]] void refuse_untyped(const std::string& path, const std::string& name) {
  if (std::error_code unreadable; path == "-" || std::filesystem::is_other(path, unreadable)) {
    throw InputError(
        "{}: has no SigMF metadata, and a pipe carries only raw samples; give their type and rate, as in "
        "--format cf32_le --rate 2.4M",
        name);
  }
  if (has_ending(path, ".wav") || has_ending(path, ".rf64"))
    throw InputError("{}: does not start as a WAV file does; if it has raw samples, give --format and --rate", name);
  if (has_ending(path, ".iqf"))
    throw InputError("{}: does not start with a KrakenSDR frame; if it has raw samples, give --format and --rate",
                     name);
  throw InputError("{}: has no SigMF metadata; give its sample type and rate, as in --format cf32_le --rate 2.4M",
                   name);
}

Recording describe_raw(const std::string& path, RawLayout layout) {
  const std::string name = path == "-" ? "standard input" : path;
  if (std::error_code unreadable; path != "-" && !std::filesystem::exists(path, unreadable)) {
    if (path.find("zmq:") != std::string::npos || path.find("soapy:") != std::string::npos) {
      throw InputError("{}: is no file; a live radio needs a device of type gnuradio or soapy", path);
    }
    throw InputError("{}: cannot be opened: {}", path, unreadable ? unreadable.message() : "No such file or directory");
  }
  // blah2 gives this ending to what it records from a USRP.
  if (has_ending(path, ".usrp.iq")) {
    if (layout.block_samples == 0) {
      throw InputError(
          "{}: blah2 writes a USRP's channels in blocks, and does not record their length; give UHD's samples per "
          "packet, as in --channel-block-samples 2040 for a B210",
          name);
    }
    layout = {layout.type.value_or(SampleType{complex_float}), std::max(2, layout.channels), layout.block_samples};
  }
  // It gives this one to an RSPduo's two tuners, which it interleaves.
  if (has_ending(path, ".rspduo.iq") && !layout.type)
    layout = {SampleType::parse("ci16_le", name), std::max(2, layout.channels), layout.block_samples};
  if (!layout.type) refuse_untyped(path, name);
  if (layout.block_samples > 1 && layout.channels == 1)
    throw InputError("{}: --channel-block-samples needs --channels, the number of channels that take turns", name);
  Recording recording{.name = name, .data_path = path, .type = *layout.type, .channels = layout.channels};
  recording.captures[0].block_samples = std::max(1, layout.block_samples);
  return recording;
}

/// A container fixes the size of the numbers, and leaves only their meaning open.
Recording retyped(Recording recording, const std::optional<SampleType>& type) {
  if (!type) return recording;
  const std::int64_t frame_bytes = recording.frame_bytes();
  const bool in_blocks = recording.captures[0].block_samples > 1;
  if (recording.type.packed_24 || type->element.scalar_bytes() != recording.type.element.scalar_bytes() ||
      frame_bytes % type->stored_bytes() != 0 || (in_blocks && !type->element.complex)) {
    throw InputError("{}: has {} of {}, which cannot be read as {}; leave --format out", recording.name,
                     counted(recording.channels, "channel"), recording.type.name(), type->name());
  }
  recording.type = *type;
  recording.channels = static_cast<int>(frame_bytes / type->stored_bytes());
  return recording;
}

std::vector<Recording> describe_input(const std::string& path, const RawLayout& layout,
                                      const StillWorking& still_working) {
  if (!describes_itself(path)) return {describe_raw(path, layout)};
  std::vector<Recording> recordings;
  if (const auto metadata = sigmf_metadata_path(path)) {
    recordings = {read_sigmf(*metadata)};
  } else if (has_ending(path, ".sigmf-collection")) {
    recordings = read_sigmf_collection(path);
  } else {
    const Signature signature = signature_of_file(path);
    if (signature.kind == Signature::Kind::wav) return {retyped(read_wav(path), layout.type)};
    if (signature.kind == Signature::Kind::packed)
      throw InputError("{}: is {}; unpack it, and give the files that it holds", path, signature.name);
    recordings = read_sigmf_archive(path, still_working);
  }
  for (Recording& recording : recordings) recording.type = layout.type.value_or(recording.type);
  return recordings;
}

}  // namespace

bool describes_itself(const std::string& path) {
  return sigmf_metadata_path(path) || has_ending(path, ".sigmf") || has_ending(path, ".sigmf-collection") ||
         signature_of_file(path).kind != Signature::Kind::none;
}

std::vector<Recording> describe_recordings(const std::vector<std::string>& paths, const RawLayout& layout,
                                           const StillWorking& still_working) {
  std::vector<Recording> recordings;
  std::vector<std::string> kraken_paths;
  std::ptrdiff_t kraken_position = 0;
  for (const std::string& path : paths) {
    still_working();
    if (layout.block_samples > 1 && describes_itself(path))
      throw InputError("{}: gives its own layout, and --channel-block-samples is for raw files", path);
    // A pattern such as capture.* names both files of a SigMF recording.
    if (const auto metadata = sigmf_metadata_path(path);
        metadata && *metadata != path && std::ranges::count(paths, *metadata) > 0)
      continue;
    if (holds_kraken_frames(path)) {
      if (kraken_paths.empty()) kraken_position = std::ssize(recordings);
      kraken_paths.push_back(path);
    } else {
      std::ranges::move(describe_input(path, layout, still_working), std::back_inserter(recordings));
    }
  }
  if (!kraken_paths.empty())
    recordings.insert(
        recordings.begin() + kraken_position,
        retyped(read_kraken(std::move(kraken_paths), layout.allow_uncalibrated, still_working), layout.type));
  return recordings;
}

}  // namespace wakeline
