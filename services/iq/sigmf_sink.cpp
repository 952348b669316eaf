#include "services/iq/sigmf_sink.hpp"

#include <bit>
#include <cstring>

#include "common/device/archive.hpp"
#include "common/text/words.hpp"
#include "services/files/output_file.hpp"
#include "services/files/rotation.hpp"
#include "services/iq/sigmf.hpp"
#include "services/iq/spectrum_picture.hpp"

namespace wakeline {
namespace {

namespace fs = std::filesystem;

struct SigmfSinkSettings {
  std::string path;
  Rotation::Settings rotation;

  void declare(SettingList& list) {
    list.add(
        path,
        {.key = "path", .help = "The stem of the files: PATH.sigmf-meta, PATH.sigmf-data and PATH.png", .path = true});
    rotation.declare(list);
  }

  void check() const {
    if (fs::path(path).filename().empty()) throw InputError("has no `path`; name the recording to write");
    rotation.check();
  }

  /// Makes its folder.
  std::string stem() const {
    make_output_folder(fs::absolute(path).parent_path());
    return fs::path(path).extension().string().starts_with(".sigmf") ? fs::path(path).replace_extension().string()
                                                                     : path;
  }
};

class SigmfSink : public Device {
 public:
  SigmfSink(const SigmfSinkSettings& settings, Context& context)
      : context_(context),
        rotation_(settings.rotation, settings.stem(), {".sigmf-meta", ".sigmf-data", ".sigmf-data.partial", ".png"}) {}

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    const v1::Samples samples = read_samples(input);
    if (samples.history() != 0) throw BadMessage("it overlaps the one before");
    for (int channel = 0; channel < std::ssize(input.arrays); ++channel) {
      if (input.element(channel) != input.element(0))
        throw InputError("{}: its channels differ in type, and SigMF has one", samples.origin());
    }
    if (data_ && rotation_.is_due(data_->bytes(), input)) close();
    OutputFile& data = data_ ? *data_ : open(input, samples);
    if (input.element(0) != recording_.type.element || std::ssize(input.arrays) != recording_.channels ||
        samples.rate_hz() != recording_.rate_hz) {
      throw BadMessage("its type, channels or rate are not those of the recording so far");
    }
    note_capture(input, samples);
    write(input, data);
    picture_.add(input, samples);
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!data_) return context_.summarise("no samples came, so nothing was written");
    close();
    context_.summarise(fmt::format("wrote {} of {} at {:.10g} Hz to {}.sigmf-meta", counted(written_, "sample"),
                                   recording_.type.name(), recording_.rate_hz.value_or(0), stem_));
    context_.summarise(fmt::format("its spectrum is in {}.png", stem_));
  }

  void keep(Archive& archive) override {
    archive(rotation_, stem_, recording_.type, recording_.channels, recording_.rate_hz, recording_.captures, data_,
            picture_, written_, next_position_);
  }

 private:
  void close() {
    OutputFile metadata(stem_ + ".sigmf-meta");
    metadata.write(format_sigmf(recording_));
    picture_.save(stem_ + ".png");
    std::exchange(data_, nullptr)->commit();
    metadata.commit();
  }

  OutputFile& open(const Bunch& input, const v1::Samples& samples) {
    stem_ = rotation_.next(input);
    written_ = 0;
    picture_ = {};
    context_.checkpoint_soon();
    for (const char* earlier : {".sigmf-meta", ".png"}) fs::remove(stem_ + earlier);
    recording_ = {
        .type = {input.element(0)}, .channels = static_cast<int>(input.arrays.size()), .rate_hz = samples.rate_hz()};
    recording_.captures.clear();
    return *(data_ = std::make_unique<OutputFile>(stem_ + ".sigmf-data"));
  }

  void note_capture(const Bunch& input, const v1::Samples& samples) {
    auto& captures = recording_.captures;
    if (!captures.empty() && !input.header.gap() && input.header.position() == next_position_) return;
    if (!captures.empty() && captures.back().first_sample == written_) captures.pop_back();
    // A stream that starts at 0 has no known time, but its gaps can only be told with one.
    if (!captures.empty()) captures[0].start_ns = captures[0].start_ns.value_or(0);
    Capture& capture = captures.emplace_back(Capture{.first_sample = written_});
    if (written_ > 0 || input.header.start_ns() != 0) capture.start_ns = input.header.start_ns();
    if (samples.frequency_hz() != 0) capture.frequency_hz = samples.frequency_hz();
    // So that the samples of a sink that is killed can still be read.
    if (std::has_single_bit(captures.size())) OutputFile(stem_ + ".sigmf-meta").write(format_sigmf(recording_));
  }

  void write(const Bunch& input, OutputFile& file) {
    const std::size_t count = channel_length(input, 0);
    const std::size_t size = input.element(0).bytes();
    const std::size_t channels = input.arrays.size();
    const Frame stored = channels == 1 ? input.arrays[0] : frames_.take(count * size * channels);
    for (std::size_t channel = 0; channels > 1 && channel < channels; ++channel) {
      const auto bytes = input.arrays[channel].bytes;
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(&stored.bytes[(i * channels + channel) * size], &bytes[i * size], size);
    }
    file.write(stored.bytes);
    written_ += channel_length(input, 0);
    next_position_ = input.header.position() + channel_length(input, 0);
  }

  Context& context_;
  Rotation rotation_;
  std::string stem_;
  Recording recording_;
  std::unique_ptr<OutputFile> data_;
  FramePool frames_;
  SpectrumPicture picture_;
  std::int64_t written_ = 0;
  std::int64_t next_position_ = 0;
};

}  // namespace

DeviceType sigmf_sink_type() {
  return define<SigmfSinkSettings, SigmfSink>(
      {.name = "sigmf-sink",
       .help = "Writes samples as a SigMF recording, with a capture after each gap, and draws their spectrum.",
       .most_inputs = 1,
       .accepts = {"Samples"},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
