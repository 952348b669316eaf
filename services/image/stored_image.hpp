#pragma once

#include <functional>

#include "common/device/archive.hpp"
#include "services/files/output_file.hpp"
#include "services/image/grid.hpp"

namespace wakeline {

bool is_image_result(const std::string& name);

/// An image on the disk, which is written patch by patch and is never whole in memory.
class StoredImage {
 public:
  StoredImage() = default;

  /// `stem` is a path without its ending. Pixels are zero until they are written.
  StoredImage(const std::filesystem::path& stem, v1::ImagePatch layout);

  const v1::ImagePatch& layout() const { return layout_; }
  void write(const Patch& patch, std::span<const std::byte> pixels);
  bool is_whole() const;

  /// Makes the GeoTIFF and the PNG from the NPY, and gives all their names. Returns a line on its brightest pixel.
  std::string commit(std::uint64_t end_pulse, const std::function<void()>& still_working);

  std::string whereabouts() const;

  void keep(Archive& archive) { archive(layout_, file_, header_bytes_, pixels_); }

 private:
  v1::ImagePatch layout_;
  OutputFile file_;
  std::size_t header_bytes_ = 0;
  std::size_t pixels_ = 0;
};

}  // namespace wakeline
