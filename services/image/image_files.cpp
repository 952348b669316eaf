#include "services/image/image_files.hpp"

#include "common/text/words.hpp"
#include "services/files/result_folder.hpp"
#include "services/image/stored_image.hpp"

namespace wakeline {
namespace {

/// Throws BadMessage.
Patch patch_of(const Bunch& bunch, const v1::ImagePatch& about) {
  if (bunch.arrays.size() != 1 || bunch.element(0) != complex_float || bunch.header.arrays(0).shape_size() != 2)
    throw BadMessage("it needs one array [row, column] of complex F32");
  const auto& shape = bunch.header.arrays(0).shape();
  if (bunch.arrays[0].bytes.empty() || about.first_column() + shape[1] > about.grid().x().count() ||
      about.first_row() + shape[0] > about.grid().y().count())
    throw BadMessage("it does not lie within its grid");
  return {static_cast<int>(about.first_column()), static_cast<int>(about.first_row()), static_cast<int>(shape[1]),
          static_cast<int>(shape[0])};
}

class ImageFiles : public Device {
 public:
  ImageFiles(const ResultFolder::Settings& settings, Context& context)
      : context_(context), folder_(settings, context, is_image_result) {}

  void process(const Bunch& input) override {
    if (input.is_bare_gap()) return;
    const auto about = input.body<v1::ImagePatch>();
    if (!is_valid(about.grid())) throw BadMessage("its grid is not valid");
    folder_.start();
    if (input.header.arrays_size() == 1 && input.header.arrays(0).name() == "power") {
      // A preview shows early whether the disk has room.
      if (!about.has_frame() && whereabouts_.empty()) open_.try_emplace(-1, folder_.path("image"), about);
      return;
    }
    const Patch patch = patch_of(input, about);
    const std::int64_t frame = about.has_frame() ? static_cast<std::int64_t>(about.frame()) : -1;
    const std::string stem = folder_.path(frame < 0 ? "image" : fmt::format("frame-{:06}", frame));
    StoredImage& image = open_.try_emplace(frame, stem, about).first->second;
    if (about.grid().SerializeAsString() != image.layout().grid().SerializeAsString())
      throw BadMessage("its grid is not that of the patches so far");
    image.write(patch, input.arrays[0].bytes);
    if (!image.is_whole()) return;
    brightest_ = image.commit(about.end_pulse(), [&] { context_.still_working(); });
    whereabouts_ = image.whereabouts();
    open_.erase(frame);
    frames_ += frame < 0 ? 0 : 1;
  }

  void finish(const std::vector<Bunch>& /*ends*/) override {
    if (!open_.empty()) throw Failure("an image lacks some of its patches; `input` must name every part of the imager");
    if (whereabouts_.empty()) return;
    if (frames_ > 0) context_.summarise(counted(frames_, "frame") + "; in the last,");
    context_.summarise(brightest_);
    context_.summarise(whereabouts_);
  }

  void keep(Archive& archive) override { archive(folder_, open_, brightest_, whereabouts_, frames_); }

 private:
  Context& context_;
  ResultFolder folder_;
  std::map<std::int64_t, StoredImage> open_;
  std::string brightest_;
  std::string whereabouts_;
  std::int64_t frames_ = 0;
};

}  // namespace

DeviceType image_files_type() {
  return define<ResultFolder::Settings, ImageFiles>(
      {.name = "image-files",
       .help = "Writes an image, or each frame of a video, into a folder as NPY, GeoTIFF and PNG.",
       .most_inputs = 65,
       .accepts = {"ImagePatch"},
       .recovery = always(Recovery::resumable)});
}

}  // namespace wakeline
