#include "services/formats/iq/wav.hpp"

#include <sndfile.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "services/formats/iq/wav_tuning.hpp"

namespace wakeline {
namespace {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

constexpr std::uint32_t max_wav_chunk_bytes = 1 << 20;
constexpr std::int64_t chunk_header_bytes = 8;

/// Fewer stray bytes than this after the samples are a tag or padding, and not more of the recording.
constexpr std::int64_t max_trailer_bytes = 4096;
constexpr int max_trailing_chunks = 100;

/// A recorder reads the host's clock when it opens a file, and its buffers delay the samples by up to this much.
constexpr std::int64_t wav_stamp_jitter_ns = 250'000'000;

/// Shows a file to libsndfile, with the two things in the first bytes of RF64 mended that it would refuse.
class WavStream {
 public:
  explicit WavStream(const OpenFile& file) : file_(file), start_(file.peek(0, ds64_data_size_at + 8)) {
    // BW64 is the later name of the same container.
    if (start_.starts_with("BW64")) start_.replace(0, 4, "RF64");
    if (start_.starts_with("RF64") && start_.ends_with(std::string(8, '\xff')))
      std::fill(start_.end() - 8, start_.end(), '\0');
  }

  std::int64_t position() const { return position_; }

  SoundFile open(SF_INFO& info) {
    static SF_VIRTUAL_IO calls{
        .get_filelen = [](void* self) -> sf_count_t { return static_cast<WavStream*>(self)->file_.bytes(); },
        .seek = [](sf_count_t offset, int whence,
                   void* self) { return static_cast<WavStream*>(self)->seek(offset, whence); },
        .read = [](void* into, sf_count_t count,
                   void* self) { return static_cast<WavStream*>(self)->read(into, count); },
        .tell = [](void* self) -> sf_count_t { return static_cast<WavStream*>(self)->position_; }};
    return {sf_open_virtual(&calls, SFM_READ, &info, this), sf_close};
  }

 private:
  static constexpr std::int64_t ds64_data_size_at = 28;

  sf_count_t seek(sf_count_t offset, int whence) {
    const std::int64_t from = whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? position_ : file_.bytes());
    return position_ = from + std::clamp(offset, -from, file_.bytes());
  }

  sf_count_t read(void* into, sf_count_t count) {
    const ssize_t got = std::max<ssize_t>(0, ::pread(file_.descriptor().get(), into, count, position_));
    if (position_ < std::ssize(start_)) start_.copy(static_cast<char*>(into), got, position_);
    position_ += got;
    return got;
  }

  const OpenFile& file_;
  std::string start_;
  std::int64_t position_ = 0;
};

struct WavChunk {
  std::uint32_t declared_bytes = 0;
  std::string start;
};

WavChunk find_chunk(const SoundFile& file, std::string_view name, std::uint32_t max_bytes) {
  SF_CHUNK_INFO info{};
  info.id_size = name.copy(info.id, sizeof info.id - 1);
  const SF_CHUNK_ITERATOR* const found = sf_get_chunk_iterator(file.get(), &info);
  if (found == nullptr || sf_get_chunk_size(found, &info) != 0) return {};
  WavChunk chunk{info.datalen, std::string(std::min(info.datalen, max_bytes), '\0')};
  info.datalen = chunk.start.size();
  info.data = chunk.start.data();
  if (info.datalen > 0) sf_get_chunk_data(found, &info);
  return chunk;
}

SampleType wav_sample_type(const SF_INFO& info, const std::string& path) {
  static const std::map<int, Scalar> scalars{{SF_FORMAT_PCM_U8, Scalar::u8},  {SF_FORMAT_PCM_16, Scalar::i16},
                                             {SF_FORMAT_PCM_24, Scalar::i32}, {SF_FORMAT_PCM_32, Scalar::i32},
                                             {SF_FORMAT_FLOAT, Scalar::f32},  {SF_FORMAT_DOUBLE, Scalar::f64}};
  const int encoding = info.format & SF_FORMAT_SUBMASK;
  if (!scalars.contains(encoding))
    throw InputError("{}: is a WAV file of compressed audio; convert it to integer or float PCM", path);
  return {.element = {scalars.at(encoding), info.channels % 2 == 0},
          .big_endian = (info.format & SF_FORMAT_ENDMASK) == SF_ENDIAN_BIG,
          .packed_24 = encoding == SF_FORMAT_PCM_24};
}

/// Returns 0 if the header has a placeholder, as a recorder leaves until it closes the file.
std::int64_t declared_data_bytes(const SoundFile& file) {
  constexpr std::int64_t placeholder = 0xffffffff;
  std::int64_t bytes = find_chunk(file, "data", 0).declared_bytes;
  // RF64 has the sizes of the file and of the samples in this chunk, as 64 bits each.
  if (const std::string sizes = find_chunk(file, "ds64", 16).start; sizes.size() == 16)
    std::memcpy(&bytes, &sizes[8], sizeof bytes);
  return bytes < 0 || bytes == placeholder ? 0 : bytes;
}

/// Whether the file has nothing but whole chunks from `offset` on.
bool only_chunks_follow(const OpenFile& file, std::int64_t offset) {
  for (int i = 0; i < max_trailing_chunks && offset < file.bytes(); ++i) {
    const std::string header = file.peek(offset, chunk_header_bytes);
    const auto is_letter = [](char letter) { return letter >= ' ' && letter <= '~'; };
    if (std::ssize(header) < chunk_header_bytes || !std::ranges::all_of(header.substr(0, 4), is_letter)) return false;
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, &header[4], sizeof bytes);
    offset += chunk_header_bytes + bytes + bytes % 2;
  }
  // The last chunk may lack its padding.
  return offset == file.bytes() || offset == file.bytes() + 1;
}

/// Returns how many bytes are samples. The header may have no size, one from before the recorder's last writes, or one
/// that has overflowed at 4 GiB.
std::int64_t wav_data_bytes(const OpenFile& file, std::int64_t offset, std::int64_t declared, Recording& recording) {
  const std::int64_t present = file.bytes() - offset;
  const auto samples = [&](std::int64_t bytes) { return counted(bytes / recording.frame_bytes(), "sample"); };
  const auto warn = [&](const std::string& text) { recording.warnings.push_back(file.path() + ": " + text); };
  if (declared > present) {
    warn(fmt::format("is cut off: its header promises {}, and it has {}", samples(declared), samples(present)));
    return present;
  }
  if (only_chunks_follow(file, offset + declared + declared % 2)) return declared;
  const std::string following = file.peek(offset + declared, max_trailer_bytes);
  if (declared > 0 && (std::ssize(following) < max_trailer_bytes || following == std::string(following.size(), '\0'))) {
    warn(fmt::format("left out {} after the samples that its header counts", counted(present - declared, "byte")));
    return declared;
  }
  warn(fmt::format("its header was not finished, and counts {}; all {} up to the end of the file are read",
                   samples(declared), samples(present)));
  return present;
}

}  // namespace

Recording read_wav(const std::string& path) {
  const OpenFile file(path);
  SF_INFO info{};
  WavStream stream(file);
  const SoundFile sound = stream.open(info);
  if (!sound) throw InputError("{}: is a WAV file that is damaged or cut off: {}", path, sf_strerror(nullptr));
  Recording recording{.name = path, .data_path = path, .type = wav_sample_type(info, path), .rate_hz = info.samplerate};
  recording.channels = info.channels / (recording.type.element.complex ? 2 : 1);

  // The samples are read as they are stored, from where libsndfile would start.
  const std::int64_t offset = stream.position();
  const std::int64_t bytes = wav_data_bytes(file, offset, declared_data_bytes(sound), recording);
  const std::int64_t over = bytes % recording.frame_bytes();
  if (over != 0 && recording.warnings.empty())
    recording.warnings.push_back(
        fmt::format("{}: is cut off: its last sample has {} of {} bytes", path, over, recording.frame_bytes()));
  recording.dataset = join_ranges({{path, offset, bytes - over}});

  const WavTuning stored = tuning_in_auxi(find_chunk(sound, "auxi", max_wav_chunk_bytes).start);
  const WavTuning named = tuning_in_name(path, info.samplerate);
  recording.captures[0].start_ns = stored.start_ns ? stored.start_ns : named.start_ns;
  const bool is_whole_second = recording.captures[0].start_ns.value_or(0) % 1'000'000'000 == 0;
  recording.time_resolution_ns = wav_stamp_jitter_ns + (is_whole_second ? 1'000'000'000 : 0);
  recording.captures[0].frequency_hz = stored.frequency_hz ? stored.frequency_hz : named.frequency_hz;
  recording.frequency_is_from_name = !stored.frequency_hz && named.frequency_hz;
  return recording;
}

}  // namespace wakeline
