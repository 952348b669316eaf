#include "services/record/record_device.hpp"

#include "common/record/recorded.hpp"
#include "common/text/words.hpp"
#include "services/files/output_file.hpp"
#include "services/files/rotation.hpp"

namespace wakeline {
namespace {

constexpr std::chrono::milliseconds longest_unwritten{500};

struct RecordSettings {
  std::string path;
  std::string compression = "zstd";
  bool overwrite = false;
  Rotation::Settings rotation;

  void declare(SettingList& list) {
    list.add(path, {.key = "path", .help = "The file, such as run.mcap", .path = true});
    list.add(compression,
             {.key = "compression", .help = "Noisy samples gain little by it", .choices = {"zstd", "none"}});
    list.add(overwrite, {"overwrite", "Replace a recording of that name"});
    rotation.declare(list);
  }

  void check() const {
    if (std::filesystem::path(path).filename().empty()) throw InputError("has no `path`; name the recording to write");
    rotation.check();
  }

  /// Makes its folder.
  std::string stem() const {
    make_output_folder(std::filesystem::absolute(path).parent_path());
    return path.ends_with(".mcap") ? path.substr(0, path.size() - 5) : path;
  }
};

class Record : public Device {
 public:
  Record(const RecordSettings& settings, Context& context)
      : context_(context),
        compress_(settings.compression == "zstd"),
        rotation_(settings.rotation, settings.stem(), {".mcap"}) {
    const std::string path = settings.stem() + ".mcap";
    if (!context.resumed() && !settings.overwrite && !settings.rotation.rotates() && std::filesystem::exists(path))
      throw InputError("{}: exists already; choose another name, or set `overwrite`", path);
  }

  void process(const Bunch& input) override {
    if (!file_ || rotation_.is_due(file_->bytes(), input)) {
      if (file_) file_->close();
      path_ = rotation_.next(input) + ".mcap";
      file_ = std::make_unique<RecordingWriter>(path_, compress_);
      ++files_;
      context_.checkpoint_soon();
    }
    file_->add(input);
    ++bunches_;
    idle();
  }

  void idle() override {
    if (!file_ || context_.now() - flushed_ < longest_unwritten) return;
    file_->flush();
    flushed_ = context_.now();
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!file_) return context_.summarise("no bunch came, so nothing was written");
    file_->close();
    context_.summarise(fmt::format("recorded {} in {}{}", counted(bunches_, "bunch"),
                                   files_ > 1 ? counted(files_, "file") + ", up to " : "", path_));
  }

  void keep(Archive& archive) override { archive(rotation_, file_, path_, files_, bunches_); }

 private:
  Context& context_;
  bool compress_;
  Rotation rotation_;
  std::unique_ptr<RecordingWriter> file_;
  std::string path_;
  std::int64_t files_ = 0;
  std::int64_t bunches_ = 0;
  Context::Clock::time_point flushed_;
};

}  // namespace

DeviceType record_type() {
  return define<RecordSettings, Record>({.name = "record",
                                         .help = "Records its inputs as MCAP, with their schemas, and misses nothing.",
                                         .most_inputs = 64,
                                         .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
