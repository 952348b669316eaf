#include "services/formats/iq/kraken.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"

namespace wakeline {
namespace {

/// The firmware writes a C struct with natural alignment. One block of samples for each channel follows it.
struct KrakenHeader {
  static constexpr std::uint32_t sync = 0x2bf7b95a;

  std::uint32_t sync_word;
  std::uint32_t frame_type;
  std::array<char, 16> hardware;
  std::uint32_t unit;
  std::uint32_t channels;
  std::uint32_t illuminator;
  std::uint64_t frequency_hz;
  std::uint64_t adc_rate_hz;
  std::uint64_t rate_hz;
  std::uint32_t samples;
  std::uint64_t stamp;        ///< The host's clock when the frame's last sample had come.
  std::uint32_t block_index;  ///< It counts the receivers' buffers, of which a frame may have several.
  std::uint32_t frame_index;  ///< It counts frames of all types, and stays 0 in those from before the decimator.
  std::uint64_t integration_counter;
  std::uint32_t data_type;
  std::uint32_t bits;
  std::uint32_t overdrive_flags;
  std::array<std::uint32_t, 32> gains;
  std::uint32_t delays_synchronised;
  std::uint32_t phases_synchronised;
  std::uint32_t sync_state;
  std::uint32_t noise_source_on;
  std::array<std::uint32_t, 193> reserved_and_version;

  std::int64_t payload_bytes() const { return std::int64_t{samples} * channels * (bits / 4); }
  std::int64_t length_ns() const { return duration_ns(samples, static_cast<double>(rate_hz)); }

  bool is_calibrated() const { return delays_synchronised != 0 && phases_synchronised != 0; }

  bool is_sound() const {
    return sync_word == sync && (samples == 0 || (channels >= 1 && channels <= 1024 && bits % 8 == 0 && bits <= 64));
  }

  std::optional<std::int64_t> end_ns() const {
    // Early firmware counts seconds and not milliseconds. As milliseconds these would be in the first months of 1970.
    const std::uint64_t ms = stamp >= 1'000'000'000 && stamp < 7'000'000'000 ? 1000 * stamp : stamp;
    if (ms == 0 || ms > 7'000'000'000'000) return std::nullopt;
    return static_cast<std::int64_t>(ms) * 1'000'000;
  }

  /// Returns the name of a frame that has no samples from the antennas.
  std::optional<std::string> other_kind() const {
    constexpr std::array<const char*, 5> kinds{"data", "dummy", "test ramp", "calibration", "trigger"};
    if (frame_type != 0) return frame_type < kinds.size() ? kinds[frame_type] : "unknown";
    if (noise_source_on != 0) return "calibration";
    return samples == 0 ? std::optional<std::string>("dummy") : std::nullopt;
  }
};
constexpr std::int64_t kraken_header_bytes = 1024;
static_assert(sizeof(KrakenHeader) == kraken_header_bytes);

/// The firmware's buffers last for about a second, and early stamps are whole seconds. A larger step between two stamps
/// is therefore no jitter.
constexpr std::int64_t max_stamp_jitter_ns = 2'000'000'000;

/// Two stamps in milliseconds may be off by this much through rounding alone.
constexpr std::int64_t stamp_rounding_ns = 2'000'000;

/// The fields past the end of the file are 0.
KrakenHeader kraken_header_at(const OpenFile& file, std::int64_t offset) {
  KrakenHeader header{};
  const std::string bytes = file.peek(offset, kraken_header_bytes);
  std::memcpy(&header, bytes.data(), bytes.size());
  return header;
}

/// Gathers runs of evenly spaced data frames, so that its memory grows with the gaps and not with the frames.
class KrakenIndex {
 public:
  KrakenIndex(Recording recording, bool allow_uncalibrated)
      : recording_(std::move(recording)), allow_uncalibrated_(allow_uncalibrated) {
    recording_.captures.clear();
  }

  /// Returns false if the file is damaged, which ends the recording.
  bool add_file(const OpenFile& file, const StillWorking& still_working) {
    for (std::int64_t offset = 0; offset < file.bytes();) {
      still_working();
      const KrakenHeader header = kraken_header_at(file, offset);
      const std::int64_t present = file.bytes() - offset;
      if (present >= kraken_header_bytes && !header.is_sound()) {
        recording_.damage = fmt::format("byte {} of {} does not start a KrakenSDR frame", offset, file.path());
        return false;
      }
      if (present < kraken_header_bytes || present - kraken_header_bytes < header.payload_bytes()) {
        recording_.warnings.push_back(fmt::format("{}: is cut off: its last frame has only {}, and is left out",
                                                  file.path(), counted(present, "byte")));
        broken_ = true;
        break;
      }
      add_frame(header, file.path(), offset + kraken_header_bytes);
      offset += kraken_header_bytes + header.payload_bytes();
    }
    return true;
  }

  Recording finish() {
    std::vector<std::string> others;
    for (const auto& [kind, count] : left_out_) others.push_back(counted(count, kind + " frame"));
    const std::string& name = recording_.name;
    if (!last_data_) {
      if (!recording_.damage.empty()) throw InputError("{}: is damaged: {}", name, recording_.damage);
      if (uncalibrated_ > 0) {
        throw InputError(
            "{}: the receiver had not calibrated its channels in any data frame; --allow-uncalibrated uses them, for "
            "work that needs no bearings",
            name);
      }
      if (others.empty()) throw InputError("{}: is cut off within its first frame", name);
      throw InputError("{}: has no whole data frame, only {}", name, fmt::join(others, ", "));
    }
    if (!others.empty()) recording_.notes.push_back(fmt::format("{}: left out {}", name, fmt::join(others, ", ")));
    if (missing_ > 0) recording_.notes.push_back(fmt::format("{}: lacks {}", name, counted(missing_, "frame")));
    if (allow_uncalibrated_ && uncalibrated_ > 0)
      recording_.warnings.push_back(
          fmt::format("{}: the receiver had not calibrated its channels in {}, so bearings from them are wrong", name,
                      counted(uncalibrated_, "frame")));
    recording_.dataset = join_ranges(std::move(ranges_));
    return std::move(recording_);
  }

 private:
  void add_frame(const KrakenHeader& header, const std::string& path, std::int64_t offset) {
    if (last_) note_losses(header, *last_);
    last_ = header;
    std::optional<std::string> kind = header.other_kind();
    if (!kind && !header.is_calibrated()) {
      ++uncalibrated_;
      if (!allow_uncalibrated_) kind = "uncalibrated";
    }
    if (kind) {
      ++left_out_[*kind];
      broken_ = true;
      return;
    }
    check_format(header, path);
    if (!last_data_ || broken_ || header.frequency_hz != last_data_->frequency_hz) {
      start_after_gap(header);
    } else if (header.samples != last_data_->samples) {
      recording_.captures.push_back({.first_sample = samples_, .block_samples = header.samples});
    }
    add_range({path, offset, header.payload_bytes(), 1, kraken_header_bytes + header.payload_bytes()});
    samples_ += header.samples;
    last_data_ = header;
    broken_ = false;
  }

  /// The counters tell of losses. The stamps jitter, and drift against the sample clock, so they only confirm one.
  void note_losses(const KrakenHeader& header, const KrakenHeader& before) {
    const auto blocks = static_cast<std::int32_t>(header.block_index - before.block_index);
    const bool has_index = header.frame_index != 0 || before.frame_index != 0 || blocks <= 0;
    const auto frames = has_index ? static_cast<std::int32_t>(header.frame_index - before.frame_index) : 1;
    if (frames > 1) missing_ += frames - 1;
    if (frames != 1 || header.other_kind() || before.other_kind()) {
      broken_ = true;
      return;
    }
    const auto end_ns = header.end_ns();
    const auto before_ns = before.end_ns();
    const std::int64_t late_ns =
        end_ns && before_ns && header.rate_hz > 0 ? *end_ns - *before_ns - header.length_ns() : 0;
    // A frame that is dropped before the decimator has numbered it shows only in the count of buffers.
    const bool dropped = usual_blocks_ && blocks > *usual_blocks_ && header.samples == before.samples &&
                         2 * (late_ns - stamp_rounding_ns) > header.length_ns();
    if (dropped) missing_ += std::max(1, blocks / std::max(1, *usual_blocks_) - 1);
    if (!dropped) usual_blocks_ = blocks;
    broken_ = broken_ || dropped || std::abs(late_ns) > max_stamp_jitter_ns;
  }

  void check_format(const KrakenHeader& header, const std::string& path) {
    const auto rate_hz = static_cast<double>(header.rate_hz);
    if (last_data_) {
      if (header.unit != last_data_->unit)
        throw InputError("{}: has frames of the receivers {} and {}; give those of one", path, last_data_->unit,
                         header.unit);
      if (header.channels == last_data_->channels && header.bits == last_data_->bits &&
          header.rate_hz == last_data_->rate_hz)
        return;
      throw InputError("{}: frame {} changes to {} of {} bits at {} Hz; give the frames of one setting", path,
                       header.frame_index, counted(header.channels, "channel"), header.bits, header.rate_hz);
    }
    if (header.bits != 8 && header.bits != 32)
      throw InputError("{}: has samples of {} bits, and KrakenSDR frames have 8 or 32", path, header.bits);
    if (rate_hz < min_rate_hz || rate_hz > max_rate_hz)
      throw InputError("{}: is damaged: its sample rate is {} Hz", path, header.rate_hz);
    recording_.type = {{header.bits == 8 ? Scalar::u8 : Scalar::f32, true}};
    recording_.channels = static_cast<int>(header.channels);
    recording_.rate_hz = rate_hz;
  }

  void start_after_gap(const KrakenHeader& header) {
    Capture capture{.first_sample = samples_,
                    .frequency_hz = static_cast<double>(header.frequency_hz),
                    .block_samples = header.samples,
                    .gap = last_data_.has_value()};
    if (const auto end_ns = header.end_ns()) {
      capture.start_ns = *end_ns - header.length_ns();
      // Jitter must not make time run backwards.
      const std::int64_t earliest_ns =
          run_.start_ns.value_or(*capture.start_ns) +
          (run_.start_ns ? duration_ns(samples_ - run_.first_sample, *recording_.rate_hz) : 0);
      if (earliest_ns - *capture.start_ns < max_stamp_jitter_ns)
        capture.start_ns = std::max(*capture.start_ns, earliest_ns);
    }
    run_ = recording_.captures.emplace_back(capture);
  }

  void add_range(FileRange range) {
    if (!ranges_.empty()) {
      FileRange& run = ranges_.back();
      if (run.path == range.path && run.bytes == range.bytes && run.offset + run.count * run.stride == range.offset) {
        ++run.count;
        return;
      }
    }
    ranges_.push_back(std::move(range));
  }

  Recording recording_;
  bool allow_uncalibrated_;
  std::vector<FileRange> ranges_;
  std::optional<KrakenHeader> last_;
  std::optional<KrakenHeader> last_data_;
  Capture run_;          ///< This is the capture that followed the latest gap.
  bool broken_ = false;  ///< Something is missing since the latest data frame.
  std::optional<std::int32_t> usual_blocks_;
  std::int64_t samples_ = 0;
  std::int64_t missing_ = 0;
  std::int64_t uncalibrated_ = 0;
  std::map<std::string, std::int64_t> left_out_;
};

}  // namespace

Recording read_kraken(std::vector<std::string> paths, bool allow_uncalibrated, const StillWorking& still_working) {
  // A shell sorts frame_10.iqf before frame_2.iqf.
  std::map<std::string, std::pair<std::uint64_t, std::uint32_t>> order;
  for (const std::string& path : paths) {
    still_working();
    const KrakenHeader header = kraken_header_at(OpenFile(path), 0);
    // A file that is cut off within its header was the last to be written.
    const std::uint64_t stamp = header.bits == 0 && header.stamp == 0 ? UINT64_MAX : header.stamp;
    if (!order.try_emplace(path, stamp, header.frame_index).second) throw InputError("{}: is given twice", path);
  }
  std::ranges::stable_sort(paths, {}, [&](const std::string& path) { return order.at(path); });
  const std::int64_t more = std::ssize(paths) - 1;
  KrakenIndex index({.name = more > 0 ? fmt::format("{} and {}", paths[0], counted(more, "more file")) : paths[0],
                     .data_path = paths[0]},
                    allow_uncalibrated);
  for (const std::string& path : paths) {
    if (!index.add_file(OpenFile(path), still_working)) break;
  }
  return index.finish();
}

}  // namespace wakeline
