#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "common/base/strings.hpp"
#include "common/base/time.hpp"
#include "common/device/archive.hpp"
#include "services/formats/scratch_state.hpp"
#include "services/io/devices.hpp"
#include "services/io/iq/host_clock.hpp"
#include "services/io/iq/iq_file_settings.hpp"
#include "wakeline/v1/radar.pb.h"

namespace wakeline {
namespace {

/// Short bunches keep a live stream's latency low, and megabytes keep the cost of a message small.
constexpr double prompt_bunches_per_s = 20;
constexpr std::int64_t min_bunch_samples = 64;
constexpr std::int64_t max_prompt_bunch_bytes = 1 << 20;
constexpr std::int64_t max_bunch_bytes = 4 << 20;

/// Later gaps are only counted, so that they do not flood the log.
constexpr std::int64_t max_logged_gaps = 10;

/// Only files, with a fixed start time, give the same bunches twice.
bool is_live(const IqFileSettings& settings) {
  return lower_case(settings.start_time) == "now" || std::ranges::any_of(settings.path, [](const std::string& path) {
           std::error_code unreadable;
           return path == "-" || std::filesystem::is_other(path, unreadable);
         });
}

/// Where the stream has got to.
struct PlayPosition {
  std::int64_t read = 0;  ///< This counts the samples of the present pass.
  std::int64_t position = 0;
  std::int64_t passes = 0;
  std::int64_t repeat_ns = 0;
  std::int64_t end_ns = 0;  ///< It counts from the first sample's time, as `repeat_ns` does.
  std::int64_t end_utc_ns = 0;
  std::int64_t gaps = 0;
};

/// What a live source leaves in its scratch file for the process that follows a crash.
struct IqProgress {
  std::uint64_t identity;
  /// The two are written by turns, so that a kill leaves one whole.
  std::array<PlayPosition, 2> positions;
  std::atomic<std::size_t> current;
  std::array<std::int64_t, most_arrays> piped_bytes;
};

class IqFile : public Device {
 public:
  IqFile(const IqFileSettings& settings, Context& context)
      : settings_(settings),
        context_(context),
        files_(settings.open([&context] { context.still_working(); })),
        rate_hz_(first().rate_hz.value_or(0)) {
    std::int64_t frame_bytes = 0;
    for (const SampleFile& file : files_) frame_bytes += file.recording().frame_bytes();
    const bool prompt = context.real_time() || has_pipe();
    const std::int64_t max_samples = (prompt ? max_prompt_bunch_bytes : max_bunch_bytes) / frame_bytes;
    bunch_samples_ =
        prompt ? std::clamp<std::int64_t>(std::llround(rate_hz_ / prompt_bunches_per_s), min_bunch_samples, max_samples)
               : max_samples;
    if (settings.bunch_samples > 0) bunch_samples_ = settings.bunch_samples;
    max_held_samples_ = max_held_bytes / frame_bytes;
    if (lower_case(settings.start_time) == "now") clock_.emplace();
    if (is_live(settings)) resume();
  }

  bool produce() override {
    if (has_pipe() && !fill()) return true;
    if (emit_available()) return true;
    if (std::ranges::none_of(files_,
                             [&](const SampleFile& file) { return file.complete() && file.samples() <= at_.read; }))
      return true;
    // Its writer may do better another time, so this is a failure that a service manager tries again.
    if (at_.read == 0 && has_pipe()) throw Failure("{}: ended before its first sample", shortest().recording().name);
    if (at_.read == 0) throw InputError("{}: is empty", shortest().recording().name);
    if (++at_.passes == settings_.repeat) return false;
    at_.repeat_ns = at_.end_ns;
    at_.read = 0;
    return true;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    // What has been taken from a pipe cannot be read again.
    while (has_pipe() && emit_available()) continue;
    int channels = 0;
    for (const SampleFile& file : files_) {
      channels += file.recording().channels;
      if (shortest().complete() && file.samples() > shortest().samples()) {
        const std::string line =
            fmt::format("{} is {} longer than {}; the rest is left out", file.recording().name,
                        counted(file.samples() - shortest().samples(), "sample"), shortest().recording().name);
        spdlog::warn("{}", line);
        context_.summarise(line);
      }
    }
    context_.summarise(fmt::format("read {} ({:.6g} s) of {} at {:.10g} Hz, {}{}", counted(at_.position, "sample"),
                                   static_cast<double>(at_.position) / rate_hz_, first().type.name(), rate_hz_,
                                   counted(channels, "channel"), at_.gaps > 0 ? ", " + counted(at_.gaps, "gap") : ""));
    for (const SampleFile& file : files_) {
      for (const std::string& line : file.recording().notes) context_.summarise(line);
      for (const std::string& line : file.recording().warnings) context_.summarise(line);
    }
  }

  void keep(Archive& archive) override { archive(at_); }

 private:
  /// Bounds the backlog that waits while its time is taken.
  static constexpr std::int64_t max_held_bytes = 64 << 20;

  bool has_pipe() const { return std::ranges::any_of(files_, &SampleFile::is_pipe); }

  /// After a crash all files go on at one sample, so that the channels stay aligned.
  void resume() {
    IqProgress& progress = *progress_.emplace(context_);
    std::uint64_t identity = 0;
    for (const SampleFile& file : files_) identity = 31 * identity + file.identity();
    if (progress.identity != identity) {
      progress.positions = {};
      progress.piped_bytes = {};
      progress.identity = identity;
    }
    at_ = progress.positions[progress.current];
    for (std::size_t i = 0; i < files_.size(); ++i)
      at_.read = std::max(at_.read, progress.piped_bytes[i] / files_[i].recording().frame_bytes());
    for (std::size_t i = 0; i < files_.size(); ++i) files_[i].resume(progress.piped_bytes[i], at_.read);
    if (has_pipe()) at_.position = at_.read;
  }

  void save_progress() {
    if (!progress_) return;
    IqProgress& progress = **progress_;
    progress.positions[1 - progress.current] = at_;
    progress.current = 1 - progress.current;
  }

  /// Reads the pipes. Returns false while the samples are to wait, because the clock is taking their time.
  bool fill() {
    const std::int64_t before = std::max(at_.read, shortest().samples());
    const auto began = Context::Clock::now();
    SampleFile::fill(files_, (settling_ ? before : at_.read) + bunch_samples_, std::chrono::milliseconds(100));
    if (!clock_) return true;
    clock_->note_wait(std::chrono::nanoseconds(Context::Clock::now() - began).count());
    const std::int64_t samples = shortest().samples();
    if (samples > before) clock_->arrive(signal_ns(samples));
    // The very first sample is at the start time, however fast the others follow.
    settling_ = at_.read > 0 && clock_->settling() && !shortest().complete() && samples - at_.read < max_held_samples_;
    return !settling_;
  }

  HostClock::Stamp stamp() {
    if (!clock_) return {time_at(at_.read) + at_.repeat_ns};
    if (has_pipe()) return clock_->stamp(signal_ns(at_.read));
    clock_->arrive(signal_ns(at_.read));
    HostClock::Stamp stamp = clock_->stamp(signal_ns(at_.read));
    // A file that is played faster than real time is ahead of the clock, and stays so after a crash.
    if (!lead_ns_) lead_ns_ = std::max<std::int64_t>(0, at_.end_utc_ns - stamp.utc_ns);
    stamp.utc_ns += *lead_ns_;
    return stamp;
  }

  std::int64_t signal_ns(std::int64_t sample) const { return time_at(sample) - time_at(0) + at_.repeat_ns; }

  const Recording& first() const { return files_[0].recording(); }
  const SampleFile& shortest() const { return *std::ranges::min_element(files_, {}, &SampleFile::samples); }

  std::int64_t time_at(std::int64_t sample) const {
    const CaptureSegment& segment = files_[0].segment_at(sample);
    return segment.start_ns + duration_ns(sample - segment.first_sample, rate_hz_);
  }

  /// A short recording that repeats is read only once.
  std::vector<Frame> read(SampleFile& file, std::int64_t count) {
    constexpr std::int64_t max_repeated_bytes = 128 << 20;
    if (settings_.repeat == 1 || file.samples() * file.recording().frame_bytes() > max_repeated_bytes)
      return file.read(at_.read, count, frames_);
    std::vector<Frame>& held = held_[{&file, at_.read}];
    if (held.empty()) held = file.read(at_.read, count, frames_);
    return held;
  }

  bool emit_available() {
    std::int64_t end = std::min(at_.read + bunch_samples_, shortest().samples());
    for (const SampleFile& file : files_) end = std::min(end, file.segment_end(at_.read));
    if (end <= at_.read) return false;
    const std::int64_t count = end - at_.read;

    Bunch bunch;
    for (SampleFile& file : files_) {
      const CaptureSegment& segment = file.segment_at(at_.read);
      if (segment.gap && segment.first_sample == at_.read) bunch.header.set_gap(true);
      for (Frame& channel : read(file, count)) {
        bunch.add_array(std::to_string(bunch.arrays.size()), file.recording().type.element,
                        {static_cast<std::size_t>(count)}, std::move(channel));
      }
    }
    bunch.header.set_position(at_.position);
    const auto [start_ns, time_jumps] = stamp();
    bunch.header.set_start_ns(start_ns);
    if (time_jumps) bunch.header.set_gap(true);
    bunch.header.set_duration_ns(duration_ns(count, rate_hz_));
    if (bunch.header.gap() && ++at_.gaps <= max_logged_gaps) warn_of_gap(start_ns);
    v1::Samples samples;
    samples.set_rate_hz(rate_hz_);
    samples.set_frequency_hz(files_[0].segment_at(at_.read).frequency_hz);
    samples.set_origin(first().name);
    samples.set_full_scale(settings_.full_scale);
    bunch.set_body(samples);

    at_.end_ns = signal_ns(at_.read) + bunch.header.duration_ns();
    at_.end_utc_ns = start_ns + bunch.header.duration_ns();
    at_.read = end;
    at_.position += count;
    save_progress();
    context_.emit("samples", std::move(bunch));
    show_progress();
    return true;
  }

  void warn_of_gap(std::int64_t start_ns) const {
    const double frequency_hz = files_[0].segment_at(at_.read).frequency_hz;
    const bool is_retuned = at_.read > 0 && files_[0].segment_at(at_.read - 1).frequency_hz != frequency_hz;
    spdlog::warn("a gap before sample {}; the recording goes on at {}{}", at_.read, format_time(start_ns),
                 is_retuned ? fmt::format(", tuned to {:.10g} MHz", frequency_hz / 1e6) : "");
  }

  void show_progress() {
    const double whole = shortest().complete() ? static_cast<double>(shortest().samples()) * settings_.repeat : 0;
    const auto done = static_cast<double>(at_.position);
    context_.show_progress(fmt::format("{:.1f} s of signal{}", done / rate_hz_,
                                       whole > 0 ? fmt::format(", {:.0f}%", 100 * done / whole) : ""));
  }

  IqFileSettings settings_;
  Context& context_;
  std::vector<SampleFile> files_;
  double rate_hz_;
  std::int64_t bunch_samples_;
  FramePool frames_;
  std::map<std::pair<const SampleFile*, std::int64_t>, std::vector<Frame>> held_;
  PlayPosition at_;
  std::optional<ScratchState<IqProgress>> progress_;
  std::optional<HostClock> clock_;
  std::optional<std::int64_t> lead_ns_;
  std::int64_t max_held_samples_;
  bool settling_ = false;
};

Recovery recovery(const Table& table) {
  return is_live(read_settings<IqFileSettings>(table)) ? Recovery::live : Recovery::resumable;
}

}  // namespace

DeviceType iq_file_type() {
  return define<IqFileSettings, IqFile>(
      {.name = "iq-file",
       .help = "Reads samples from SigMF, WAV, KrakenSDR and raw files, and from pipes.",
       .topics = {{"samples", "Samples", "One array for each channel, of the type that was stored"}},
       .recovery = recovery});
}

}  // namespace wakeline
